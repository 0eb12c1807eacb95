"""One running command: its output, its status and its end."""

import codecs
import contextlib
import os
import selectors
import shlex
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

from shellproof.guest.api import Live, Stream

KEEPER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "keeper.py")
KEPT_AT_EACH_END = 16 * 1024
# No pipe holds more, so one read of this size takes all that has been written.
PIPE_CAPACITY = 1024 * 1024
# A pseudo-terminal holds far less, but gives it in pieces of at most 4 KiB.
TERMINAL_READS = 64
# Linux takes no argument or variable of 128 KiB.
LONGEST_INLINE_SCRIPT = 100_000


@contextlib.contextmanager
def scratch_file() -> Iterator[Path]:
    """A command may delete the file, and its folder too."""
    os.makedirs(tempfile.gettempdir(), exist_ok=True)
    descriptor, name = tempfile.mkstemp()
    os.close(descriptor)
    try:
        yield Path(name)
    finally:
        with contextlib.suppress(OSError):
            os.unlink(name)


class Capture:
    """Keeps the head and the tail of a stream: errors come last, and memory must not grow with the output."""

    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        # One decoder for each stream, because a character can be split over two reads.
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._head = self._tail = ""
        self._length = 0

    def add(self, data: bytes) -> str:
        text = self._decoder.decode(data, final=not data)
        room = KEPT_AT_EACH_END - len(self._head)
        self._head += text[:room]
        self._tail = (self._tail + text[room:][-KEPT_AT_EACH_END:])[-KEPT_AT_EACH_END:]
        self._length += len(text)
        return text

    def __str__(self) -> str:
        omitted = self._length - len(self._head) - len(self._tail)
        return self._head + (f"\n[{omitted} characters omitted]\n" if omitted else "") + self._tail


class Job:
    def __init__(self, script: str, cwd: str, env: dict[str, str], pty: bool, live: Live) -> None:
        """Raises OSError or ValueError for a command that can't be started."""
        if "\0" in script:
            raise ValueError("a shell can't take a NUL character")
        self.returncode: int | None = None
        self.stopped = False
        self.stdout, self.stderr = Capture("stdout"), Capture("stderr")
        # Set when the shell ends. That, not the closing of the pipes, ends a command: a child may hold them open.
        self.done = threading.Event()
        self._live = live
        self._last_reads = TERMINAL_READS if pty else 1
        out_read, out_write = os.openpty() if pty else os.pipe()
        err_read, err_write = os.pipe()
        self._status, status_write = os.pipe()
        lifeline_read, lifeline_write = os.pipe()
        self._lifeline = os.fdopen(lifeline_write, "wb")
        self._open_streams = {out_read: self.stdout, err_read: self.stderr}
        self._files = contextlib.ExitStack()
        try:
            script = self._shortened(script)
            self._keeper = subprocess.Popen(
                [sys.executable, "-IS", KEEPER, str(lifeline_read), str(status_write)],
                cwd=cwd,
                env=env | {"KEEPER_COMMAND": script},
                stdin=out_write if pty else subprocess.DEVNULL,
                stdout=out_write,
                stderr=out_write if pty else err_write,
                pass_fds=(lifeline_read, status_write),
                start_new_session=True,
            )
        except BaseException:
            self._release()
            raise
        finally:
            for descriptor in (out_write, err_write, status_write, lifeline_read):
                os.close(descriptor)
        self._pump = threading.Thread(target=self._pump_until_tree_is_gone, daemon=True)

    def watch(self, command: str, cwd: str) -> None:
        with contextlib.suppress(Exception):  # A faulty observer must not touch the command.
            self._live.start(command, cwd)
        self._pump.start()

    def stop(self) -> None:
        """Ends the whole tree, and returns when it is gone."""
        self.stopped = self.stopped or not self.done.is_set()
        self._lifeline.close()
        self._pump.join()

    def _shortened(self, script: str) -> str:
        """A long script goes into a file, which the shell reads."""
        if len(encoded := os.fsencode(script)) <= LONGEST_INLINE_SCRIPT:
            return script
        file = self._files.enter_context(scratch_file())
        file.write_bytes(encoded)
        return f". {shlex.quote(str(file))}"

    def _pump_until_tree_is_gone(self) -> None:
        # Reading goes on after the result, so that a job started with `&` neither blocks nor dies of SIGPIPE.
        with selectors.DefaultSelector() as selector:
            for descriptor in (*self._open_streams, self._status):
                os.set_blocking(descriptor, False)
                selector.register(descriptor, selectors.EVENT_READ)
            while self._status in selector.get_map():
                for key, _ in selector.select():
                    if key.fd != self._status:
                        still_open = self._read(key.fd)
                    elif still_open := bool(report := os.read(self._status, 16)):
                        self.returncode = int(report)
                        if not self.stopped:  # A stopped tree may still have last words.
                            self._finish()
                    if not still_open:
                        selector.unregister(key.fd)
        self._keeper.wait()
        self._finish()
        self._release()

    def _release(self) -> None:
        for descriptor in (*self._open_streams, self._status):
            os.close(descriptor)
        self._lifeline.close()
        self._files.close()

    def _read(self, descriptor: int) -> bool:
        try:
            data = os.read(descriptor, PIPE_CAPACITY)
        except BlockingIOError:
            return True
        except OSError:  # How a pseudo-terminal says end-of-file.
            data = b""
        capture = self._open_streams[descriptor]
        if not self.done.is_set() and (text := capture.add(data)):
            with contextlib.suppress(Exception):
                self._live.output(capture.stream, text)
        return bool(data)

    def _finish(self) -> None:
        if self.done.is_set():
            return
        for descriptor in [*self._open_streams] * self._last_reads:
            self._read(descriptor)
        killed = self.stopped or self.returncode is None or self.returncode < 0
        with contextlib.suppress(Exception):
            self._live.end(None if killed else self.returncode, killed)
        self.done.set()
