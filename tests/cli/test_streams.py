"""Commands in ordinary shell use: a reader that leaves, a closed descriptor, a full disk."""

import os
import subprocess
import sys

import pytest

from helpers.bundles import FAILING, write_fixture

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs a POSIX shell and /dev/full")
COMMAND = [sys.executable, "-m", "shellproof"]


def with_no_reader(*arguments, cwd, streams=("stdout",)):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        outputs = {"stderr": subprocess.PIPE} | dict.fromkeys(streams, pipe)
        return subprocess.run([*COMMAND, *map(str, arguments)], cwd=cwd, text=True, **outputs)


def redirected(redirection, *arguments, cwd):
    argv = ["sh", "-c", f'exec "$@" {redirection}', "sh", *COMMAND, *map(str, arguments)]
    return subprocess.run(argv, cwd=cwd, capture_output=True, text=True)


@pytest.mark.parametrize(
    "arguments", [("--help",), ("list", "fixtures"), ("report", FAILING)], ids=lambda each: each[0]
)
def test_a_command_that_only_prints_ends_quietly_when_its_reader_leaves(tmp_path, arguments):
    done = with_no_reader(*arguments, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_run_whose_reader_leaves_goes_on_and_says_so(engine, tmp_path):
    fixtures = [write_fixture(tmp_path, name, "true") for name in ("one", "two")]
    done = with_no_reader("run", *fixtures, "-a", "reference", "--out", "out", cwd=tmp_path)
    assert done.returncode == 0 and done.stderr.count("Nothing reads stdout") == 1
    assert len(list(tmp_path.glob("out/*.tar.gz"))) == 2


def test_a_followed_probe_survives_losing_both_streams(engine, tmp_path):
    arguments = ("probe", "--follow", "-a", "reference", "--out", "out", "seq 5000")
    assert with_no_reader(*arguments, cwd=tmp_path, streams=("stdout", "stderr")).returncode == 0
    assert len(list(tmp_path.glob("out/*.tar.gz"))) == 1


def test_closed_descriptors_leave_the_verdict_as_the_exit_status(engine, tmp_path):
    failing = write_fixture(tmp_path, "one", "false")
    assert redirected("<&- >&- 2>&-", "run", failing, "-a", "reference", cwd=tmp_path).returncode == 1
    assert redirected(">&-", "report", FAILING, cwd=tmp_path).returncode == 0


def test_output_that_is_lost_on_a_full_disk_is_an_error(tmp_path):
    done = redirected(">/dev/full", "report", FAILING, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (3, "error: Can't write to stdout: No space left on device\n")
