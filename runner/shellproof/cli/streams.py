"""Keeps a closed or full stdout or stderr from ending the work. The exit status then still tells what was found."""

import errno
import io
import os
import select
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

# The reader has had enough, as `head` has, or its terminal is gone. That is no fault.
_READER_LEFT = (errno.EPIPE, errno.ECONNRESET, errno.EIO)


class Output(io.FileIO):
    """A standard descriptor that discards everything from its first failed write on."""

    def __init__(self, descriptor: int, notice: str = "") -> None:
        super().__init__(descriptor, "w", closefd=False)
        self._notice = notice
        self._error: OSError | None = None

    def write(self, data: "ReadableBuffer") -> int:
        while not self._error:
            try:
                if (written := super().write(data)) is not None:
                    return written
                # Another program has made the shared descriptor non-blocking, and it is full.
                select.select([], [self], [])
            except OSError as error:
                self._error = error
                if self._notice and not self.loss:
                    print(self._notice, file=sys.stderr, flush=True)
        return len(memoryview(data))

    @property
    def loss(self) -> str | None:
        """Why output that someone wanted was lost, as on a full disk. None where nothing was, or the reader left."""
        return self._error.strerror if self._error and self._error.errno not in _READER_LEFT else None


def guard_standard_streams(notice: str) -> Output | None:
    """Replaces sys.stdout and sys.stderr, and returns what lies under the new stdout. None on Windows.

    Args:
        notice: What to say on stderr if the reader of stdout leaves; may be empty.
    """
    for descriptor, name in enumerate(("stdin", "stdout", "stderr")):
        # Python gives None for a descriptor that was closed. The next file or socket would take its number.
        if getattr(sys, name) is None:
            os.dup2(null := os.open(os.devnull, os.O_RDWR), descriptor)
            os.set_inheritable(descriptor, True)
            if null != descriptor:
                os.close(null)
            setattr(sys, name, open(descriptor, "w" if descriptor else "r", closefd=False))  # noqa: SIM115
    outputs = []
    for name, own_notice in (("stdout", notice), ("stderr", "")):
        if not isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            continue
        stream.reconfigure(errors="backslashreplace")
        # A Windows console is no plain file, and a program that calls `main` may have put its own stream in place.
        if sys.platform != "win32" and stream is getattr(sys, f"__{name}__"):
            outputs.append(output := Output(stream.fileno(), own_notice))
            buffered = io.BufferedWriter(output)
            setattr(sys, name, io.TextIOWrapper(buffered, stream.encoding, stream.errors, line_buffering=True))
    return next((each for each in outputs if each.fileno() == 1), None)
