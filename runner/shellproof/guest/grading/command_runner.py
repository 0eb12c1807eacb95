"""Runs a case's commands inside a grading container, and hands their reports to the host.

Its real user is root, with no capability but to change user, and its effective user is the lab's. So the tests can't
signal it, trace it or reach its pipes to the host.
"""

import os
import select
import stat
import sys
import time

from shellproof.guest.common.wire import Channel, data_events, unpacked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shellproof.guest.common.wire import Frame

USER = 1000
WORKSPACE = "/workspace"
KEPT_OUTPUT = 32 * 1024
MOST_REPORT_BYTES = 64 * 1024 * 1024
MOST_REPORTS = 5000
SIGKILL = 9


def place(path: str, kind: str, data: bytes) -> None:
    path = os.path.join(WORKSPACE, path)
    if os.path.lexists(path) and not (os.path.isdir(path) and not os.path.islink(path)):
        os.unlink(path)
    if kind == "absent":
        return
    os.makedirs(os.path.dirname(path), exist_ok=True)
    if os.path.isdir(path):
        import shutil  # Rare, and slow to load.

        shutil.rmtree(path)
    if kind == "link":
        os.symlink(data, path)
        return
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o755 if kind == "program" else 0o644), "wb") as file:
        file.write(data)


def read_regular(path: str, limit: int) -> bytes | None:
    """A file's content. It is None for a pipe, a device or a huge file, which a test could leave to block us."""
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            about = os.fstat(file.fileno())
            return file.read(limit) if stat.S_ISREG(about.st_mode) and about.st_size <= limit else None
    except OSError:
        return None


def start(command: str, env: dict[str, str], output: int) -> int:
    if pid := os.fork():
        return pid
    try:
        os.setresuid(USER, USER, USER)
        os.setsid()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(output, 1)
        os.dup2(output, 2)
        os.chdir(WORKSPACE)
        # When memory runs out, the kernel is to pick the tests and not this process.
        script = f"{{ echo 1000 >/proc/self/oom_score_adj; }} 2>/dev/null\n{command}"
        os.execve("/bin/bash", ["bash", "-c", script], os.environ | env)
    except OSError as error:
        os.write(2, f"can't start the command: {error}\n".encode())
    finally:
        os._exit(126)


def run(command: str, env: dict[str, str], seconds: float) -> tuple[int | None, bytes]:
    """The exit status, which is None after a timeout, and the end of the output."""
    reading, writing = os.pipe()
    pid = start(command, env, writing)
    output, deadline, status = b"", time.monotonic() + seconds, None
    while status is None and time.monotonic() < deadline:
        ready = select.select([0, reading], [], [], 0.01)[0]
        if 0 in ready:
            sys.exit("the host has gone")
        if ready:
            output = (output + os.read(reading, 1 << 16))[-KEPT_OUTPUT:]
        if (ended := os.waitpid(pid, os.WNOHANG))[0]:
            status = os.waitstatus_to_exitcode(ended[1])
    os.close(writing)
    end_all_others()
    if status is None:
        os.waitpid(pid, 0)
    while piece := os.read(reading, 1 << 16):
        output = (output + piece)[-KEPT_OUTPUT:]
    os.close(reading)
    return status, output


def end_all_others() -> None:
    """Kills the container's other processes, so that none can write a report after its command has ended."""
    try:
        os.kill(-1, SIGKILL)
    except (ProcessLookupError, PermissionError):
        return


def collect(folder: str) -> dict[str, bytes]:
    reports: dict[str, bytes] = {}
    room = MOST_REPORT_BYTES
    for parent, _, names in os.walk(folder):
        for path in sorted(os.path.join(parent, name) for name in names if name.endswith((".xml", ".meta"))):
            if len(reports) < MOST_REPORTS and (data := read_regular(path, room)) is not None:
                reports[os.path.relpath(path, folder)] = data
                room -= len(data)
    return reports


class CommandRunner:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._pieces: list[bytes] = []
        self._tests_have_run = False

    def receive_file(self, frame: "Frame") -> None:
        self._pieces.append(unpacked(frame))
        if frame["last"]:
            data, self._pieces = b"".join(self._pieces), []
            try:
                place(frame["name"], frame["kind"], data)
            except OSError:
                # Once tests have run, they may be the cause. That must not look like a failure of the lab.
                if not self._tests_have_run:
                    raise

    def run_command(self, request: "Frame") -> "Frame":
        self._tests_have_run = True
        watched = {name: os.path.join(WORKSPACE, name) for name in request["watch"]}
        before = {name: read_regular(path, MOST_REPORT_BYTES) for name, path in watched.items()}
        folder = f"/tmp/reports-{os.urandom(8).hex()}"
        os.mkdir(folder)
        began = time.monotonic()
        status, output = run(request["command"], request["env"] | {"REPORTS": folder}, request["seconds"])
        seconds = time.monotonic() - began
        for name, data in collect(folder).items():
            for event in data_events("report", data, name=name):
                self._channel.send(event)
        altered = [name for name, path in watched.items() if read_regular(path, MOST_REPORT_BYTES) != before[name]]
        return {"status": status, "seconds": seconds, "output": output.decode(errors="replace"), "altered": altered}


def main() -> None:
    if os.getppid() != 1 or sys.argv[2:] != ["in-container"]:
        raise SystemExit("This program ends every process that it sees, so it runs only in the lab's containers.")
    os.seteuid(USER)
    channel = Channel.from_standard_streams()
    runner = CommandRunner(channel)
    for request in channel.frames({"file": runner.receive_file}):
        channel.answer(request, runner.run_command)
