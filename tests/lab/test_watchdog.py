"""The watchdog tells a hung harness from a slow machine. The sandbox and the clock are simulated."""

import threading
from types import SimpleNamespace

import pytest

from shellproof.execute import watcher
from shellproof.model.errors import LabError
from shellproof.model.history import Process
from shellproof.sandbox.base import Table
from shellproof.store.history import Recorder


@pytest.fixture
def wait(tmp_path, monkeypatch):
    def run(state, cpu_share, answers_at=float("inf")):
        clock = SimpleNamespace(now=0.0)
        monkeypatch.setattr(watcher, "time", SimpleNamespace(monotonic=lambda: clock.now))
        processes = (Process(1, 0, 0, 1, 1, state, ("harness",)),)
        sandbox = SimpleNamespace(look=lambda **_: Table(processes, round(clock.now * cpu_share * 100)))
        link = SimpleNamespace(wait_for_news=lambda seconds: setattr(clock, "now", clock.now + seconds))
        watching = watcher.Watcher(sandbox, link, Recorder(tmp_path / "journal"), threading.Event(), "n", False)
        return watching.wait_until(lambda: clock.now >= answers_at, 10), int(clock.now)

    return run


def test_an_idle_harness_is_hung_at_the_limit(wait):
    assert wait("S", cpu_share=0) == (False, 10)


def test_a_spinning_harness_is_hung_at_three_times_the_limit(wait):
    assert wait("R", cpu_share=1) == (False, 30)


def test_work_in_other_threads_counts(wait):
    assert wait("S", cpu_share=0.5, answers_at=25) == (True, 25)


def test_a_starved_harness_gets_longer(wait):
    assert wait("R", cpu_share=0.02, answers_at=80) == (True, 80)


def test_a_harness_that_never_gets_a_cpu_is_not_blamed(wait):
    with pytest.raises(LabError, match="too busy"):
        wait("R", cpu_share=0.001)
