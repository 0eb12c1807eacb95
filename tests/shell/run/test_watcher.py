"""The watchdog tells a hung harness from a slow machine. The sandbox and the clock are simulated."""

import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

from helpers.lab import eventually
from shellproof.errors import LabError
from shellproof.guest.common import procfs
from shellproof.sandbox.base import Table
from shellproof.sandbox.processes import Process
from shellproof.shell.session import watcher
from shellproof.shell.session.recorder import Recorder


@pytest.fixture
def wait(tmp_path, monkeypatch):
    def run(state, cpu_share, answers_at=float("inf")):
        clock = SimpleNamespace(now=0.0)
        monkeypatch.setattr(watcher, "time", SimpleNamespace(monotonic=lambda: clock.now))
        processes = (Process(1, 0, 0, 1, 1, state, ("harness",)),)
        sandbox = SimpleNamespace(look=lambda **_: Table(processes, round(clock.now * cpu_share * 100)))
        link = SimpleNamespace(wait_for_news=lambda seconds: setattr(clock, "now", clock.now + seconds))
        watching = watcher.Watcher(sandbox, link, Recorder(tmp_path / "journal"), threading.Event(), "n", False)
        watching.look()
        return watching.wait_until(lambda: clock.now >= answers_at, 10), int(clock.now)

    return run


def test_an_idle_harness_is_hung_at_the_limit(wait):
    assert wait("S", cpu_share=0) == (False, 10)


def test_so_is_one_that_spins_on_a_cpu_of_its_own(wait):
    assert wait("R", cpu_share=1) == (False, 10)


def test_time_spent_waiting_for_a_cpu_does_not_count(wait):
    assert wait("R", cpu_share=0.1, answers_at=95) == (True, 95)
    assert wait("R", cpu_share=0.1) == (False, 100)


def test_a_harness_that_never_gets_a_cpu_is_not_blamed(wait):
    with pytest.raises(LabError, match="too busy"):
        wait("R", cpu_share=0.001)


def test_a_busy_thread_shows_though_the_main_thread_sleeps():
    spin = "import threading\ndef spin():\n while True: pass\nthreading.Thread(target=spin).start(); print(flush=True)"
    with subprocess.Popen([sys.executable, "-c", spin], stdout=subprocess.PIPE) as child:
        try:
            child.stdout.readline()
            eventually(lambda: Path(f"/proc/{child.pid}/stat").read_text().split()[2] == "S")
            eventually(lambda: procfs.any_thread_runnable(f"/proc/{child.pid}"))
        finally:
            child.kill()


def test_the_cpu_time_of_ended_children_counts_so_that_a_forking_loop_is_not_starved():
    stat = b"42 (sh) R 7 8 9 0 -1 0 0 0 0 0 1 2 300 400 20 0 1 0 555" + b" 0" * 20
    assert procfs.parse_stat(stat)[1] == 703


@pytest.mark.parametrize(("threads", "state"), [(1, "Z"), (3, "S")])
def test_a_process_in_the_middle_of_its_exit_has_ended_unless_other_threads_run(threads, state):
    stat = b"42 (python3) R 7 8 9 0 -1 4194308 0 0 0 0 1 2 3 4 20 0 %d 0 555" % threads + b" 0" * 20
    assert procfs.parse_stat(stat)[0]["state"] == state


def test_a_process_that_shows_just_after_the_wait_is_waited_for_too(tmp_path):
    tables = iter([(), (Process(19, 0, 0, 1, 1, "R", ("ps",)),), (), ()])
    sandbox = SimpleNamespace(look=lambda **_: Table(next(tables), 0))
    link = SimpleNamespace(wait_for_news=lambda seconds: None)
    watching = watcher.Watcher(sandbox, link, Recorder(tmp_path / "journal"), threading.Event(), "n", False)
    watching.look()
    assert watching.wait_for_state(lambda: not watching.processes, 10)
    assert watching.snapshot("after", fresh=False).processes == ()
    assert next(tables, None) is None
