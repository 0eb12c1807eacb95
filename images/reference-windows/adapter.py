"""The reference runner for Windows.

`Popen.kill()` ends only cmd.exe, and `taskkill /T` misses a process whose parent has exited. A Job Object holds every
descendant, and the system ends them all when its last handle closes, even if the runner is killed.
"""

import ctypes
import json
import os
import subprocess
import sys
import tempfile
from ctypes import wintypes
from typing import IO

from shellproof.guest.api import Adapter, Command, Launch, Outcome, Result

assert sys.platform == "win32"

CREATE_SUSPENDED = 0x4
EXTENDED_LIMIT_INFORMATION = 9
KILL_ON_JOB_CLOSE = 0x2000
KEPT_BYTES = 32 * 1024

kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
kernel32.CreateJobObjectW.restype = wintypes.HANDLE


class ExtendedLimits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, with the fields that stay zero run together."""

    _fields_ = (
        ("time_limits", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("working_set", ctypes.c_size_t * 2),
        ("active_processes", wintypes.DWORD),
        ("affinity", ctypes.c_size_t),
        ("priorities", wintypes.DWORD * 2),
        ("io_counters", ctypes.c_uint64 * 6),
        ("memory_limits", ctypes.c_size_t * 4),
    )


def succeeded(result: int) -> int:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result


class JobObject:
    def __init__(self) -> None:
        self._handle = wintypes.HANDLE(succeeded(kernel32.CreateJobObjectW(None, None)))
        limits = ExtendedLimits(flags=KILL_ON_JOB_CLOSE)
        size = ctypes.sizeof(limits)
        succeeded(
            kernel32.SetInformationJobObject(self._handle, EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), size)
        )

    def spawn(self, command: str, output: IO[bytes]) -> subprocess.Popen[bytes]:
        # Suspended until it is in the job: a child that it started earlier would be outside.
        process = subprocess.Popen(
            command, shell=True, stdin=subprocess.DEVNULL, stdout=output, stderr=output, creationflags=CREATE_SUSPENDED
        )
        handle = wintypes.HANDLE(int(process._handle))  # type: ignore[attr-defined]
        succeeded(kernel32.AssignProcessToJobObject(self._handle, handle))
        ctypes.WinDLL("ntdll").NtResumeProcess(handle)
        return process

    def terminate(self) -> None:
        succeeded(kernel32.TerminateJobObject(self._handle, 1))


class ReferenceWindows(Adapter):
    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self.jobs: list[JobObject] = []

    def run(self, command: Command) -> Result:
        self.jobs.append(job := JobObject())
        outcome: Outcome = "exited"
        exit_code = None
        # A file, unlike a pipe, can't be held open against us.
        with tempfile.TemporaryFile() as output:
            try:
                process = job.spawn(command.text, output)
            except (OSError, ValueError) as error:
                return Result("refused", f"The command can't be started: {error}", failed=True, spawned=False)
            try:
                exit_code = process.wait(command.timeout)
            except subprocess.TimeoutExpired:
                outcome = "timed-out"
                job.terminate()
                process.wait()
            omitted = output.seek(max(0, output.seek(0, os.SEEK_END) - KEPT_BYTES))
            text = f"[{omitted} bytes omitted]\n" if omitted else ""
            text += output.read(KEPT_BYTES).decode(errors="replace")
        raw = json.dumps({"outcome": outcome, "exit_code": exit_code, "output": text}, ensure_ascii=False)
        return Result(outcome, raw, text, exit_code)

    def close(self) -> None:
        for job in self.jobs:
            job.terminate()
