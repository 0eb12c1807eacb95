"""Runs a case's commands inside a grading container, and hands their reports to the host.

It is sent as the text of `python3 -c`, so it imports nothing of the lab. Its real user is root, with no capability but
to change user, and it acts as the lab's user. So the tests can't signal it, trace it or reach its pipes to the host.

Each message is a line of JSON, whose `files` lists names and sizes, followed by the contents of those files.
"""

import json
import os
import select
import stat
import sys
import time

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
    """None for what a test may have left to stall us: a pipe, a device, a huge file."""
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
    """Nothing that a test started may write a report afterwards. This reaches no further than the container."""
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


def main() -> None:
    os.seteuid(USER)
    pristine = True
    while line := sys.stdin.buffer.readline():
        request = json.loads(line)
        for name, kind, size in request["files"]:
            try:
                place(name, kind, sys.stdin.buffer.read(size))
            except OSError:
                # Once tests have run, they may be why. That must not pass for a failure of the lab.
                if pristine:
                    raise
        pristine = False
        watched = [os.path.join(WORKSPACE, name) for name in request["watch"]]
        before = [read_regular(path, MOST_REPORT_BYTES) for path in watched]
        folder = f"/tmp/reports-{os.urandom(8).hex()}"
        os.mkdir(folder)
        began = time.monotonic()
        status, output = run(request["command"], request["env"] | {"REPORTS": folder}, request["seconds"])
        reports = collect(folder)
        answer = {
            "status": status,
            "seconds": time.monotonic() - began,
            "output": output.decode(errors="replace"),
            "altered": [
                name
                for name, path, data in zip(request["watch"], watched, before, strict=True)
                if read_regular(path, MOST_REPORT_BYTES) != data
            ],
            "files": [(name, len(data)) for name, data in reports.items()],
        }
        sys.stdout.buffer.write(json.dumps(answer).encode() + b"\n" + b"".join(reports.values()))
        sys.stdout.buffer.flush()


# The extra conditions keep `kill(-1)` from ever running outside the container that the lab made for it.
if __name__ == "__main__" and os.getppid() == 1 and sys.argv[1:] == ["in-container"]:
    main()
