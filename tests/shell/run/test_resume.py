"""An engine that dies, a disk that fills and Ctrl-C lose no finished result, and --resume does the rest."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from helpers.bundles import write_fixture
from helpers.lab import eventually
from shellproof.api import Lab
from shellproof.sandbox.engine.client import endpoint
from shellproof.shell.results.merge import merge_results
from shellproof.shell.results.plan import Gaps
from shellproof.shell.verdicts.result import exit_status


class Forwarder:
    """A socket in front of the engine's. To a client, cutting it is the engine's death."""

    def __init__(self, path, target):
        self.host, self._target = f"unix://{path}", target
        self._listener = socket.create_server(path, family=socket.AF_UNIX)
        self._sockets = [self._listener]
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        for each in self._sockets:
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                pair = self._listener.accept()[0], socket.socket(socket.AF_UNIX)
                self._sockets += pair
                pair[1].connect(self._target)
                for ends in (pair, pair[::-1]):
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)


@pytest.fixture
def forwarder(engine):
    scheme, _, target = endpoint().partition("://")
    if not scheme.endswith("unix"):
        pytest.skip("the engine isn't on a Unix socket")
    # pytest's own folders are too long for a socket's name.
    with tempfile.TemporaryDirectory() as folder:
        forwarder = Forwarder(f"{folder}/engine.sock", "/" + target.lstrip("/"))
        yield forwarder
        forwarder.cut()


@pytest.fixture
def small_disk(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=512k", "tmpfs", folder]
    if sys.platform != "linux" or os.geteuid() or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting a small tmpfs needs root on Linux")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def midway(parent, pattern):
    """One result is finished, and another's command is under way."""
    for journal in parent.glob(f"{pattern}/*.unfinished.jsonl"):
        with contextlib.suppress(FileNotFoundError):
            history = journal.read_text()
            if '"asked"' in history and '"answered"' not in history and any(journal.parent.glob("*.tar.gz")):
                return True
    return False


def test_an_engine_that_dies(forwarder, cli, tmp_path):
    fixture = write_fixture(tmp_path, "naps", "sleep 1")
    arguments = ("run", fixture, "-a", "reference", "--repeat", "3", "--out", "out", "--json")
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(cli, *arguments, "--jobs", "1", env={"DOCKER_HOST": forwarder.host})
        eventually(lambda: running.done() or midway(tmp_path, "out"), 300)
        forwarder.cut()
        broken = running.result()
    before = json.loads(broken.stdout)["results"]
    assert broken.returncode == 3
    assert [each["verdict"] for each in before] in (["pass", "error", "error"], ["pass", "pass", "error"])

    resumed = cli(*arguments, "--resume")
    after = json.loads(resumed.stdout)["results"]
    assert resumed.returncode == 0 and [each["verdict"] for each in after] == ["pass"] * 3
    assert after[0] == before[0]
    assert merge_results([tmp_path / "out"]).gaps == Gaps() and len(list(tmp_path.glob("out/*.md"))) == 3


def test_a_full_disk(engine, small_disk, tmp_path):
    def fill(result):
        with contextlib.suppress(OSError), (small_disk / "ballast").open("ab", buffering=0) as ballast:
            while True:
                ballast.write(bytes(4096))

    fixture, lab = write_fixture(tmp_path, "quick", "true"), Lab(out=small_disk / "out", sandbox="docker")
    before = lab.run(fixture, repeat=3, jobs=1, on_result=fill)
    assert [result.verdict for result in before] == ["pass", "error", "error"] and exit_status(before) == 3
    assert "No space left on device" in before[1].reason
    saved = merge_results([lab.out])
    assert saved.results == before[:1] and len(saved.gaps.missing) == 2

    (small_disk / "ballast").unlink()
    ran = []
    after = lab.run(fixture, repeat=3, resume=True, on_result=ran.append)
    assert [result.verdict for result in after] == ["pass"] * 3 and after[0] == before[0] and len(ran) == 2
    assert sorted(path.suffix for path in lab.out.iterdir()) == [".gz"] * 3 + [".json"] + [".md"] * 3


def test_the_same_command_with_resume_finds_an_interrupted_run(engine, cli, tmp_path):
    arguments = ["run", write_fixture(tmp_path, "naps", "sleep 1"), "-a", "reference", "--repeat", "3", "--jobs", "1"]
    with subprocess.Popen([sys.executable, "-m", "shellproof", *arguments], cwd=tmp_path) as process:
        eventually(lambda: process.poll() is not None or midway(tmp_path, "results/*"), 300)
        process.send_signal(signal.SIGTERM)
    assert process.returncode == 130
    finished = set(tmp_path.glob("results/*/*.tar.gz"))

    resumed = cli(*arguments, "--resume")
    assert resumed.returncode == 0 and f"Resuming: {len(finished)} finished" in resumed.stdout
    assert "3 of 3 passed" in resumed.stdout
    (folder,) = (tmp_path / "results").iterdir()
    assert finished < set(folder.glob("*.tar.gz")) and not any(folder.glob("*.jsonl"))


def test_a_result_of_a_fixture_that_changed_is_not_kept(lab, tmp_path):
    fixture = write_fixture(tmp_path, "edited", "true")
    assert lab.run(fixture) == lab.run(fixture, resume=True, on_result=pytest.fail)
    write_fixture(tmp_path, "edited", "false")
    assert [result.verdict for result in lab.run(fixture, resume=True)] == ["fail"]
