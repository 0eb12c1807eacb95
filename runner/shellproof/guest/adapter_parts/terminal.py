"""A terminal window with a program in it.

The worker plays both the window and the user's shell. As in a real shell, the program is a foreground job and doesn't
lead the session. If it did, the kernel would send SIGHUP to its children when it ends, and so hide its leaks.
"""

import codecs
import contextlib
import fcntl
import os
import select
import signal
import struct
import subprocess
import termios
import threading
import time
from collections.abc import Callable, Iterator

from shellproof.guest.adapter_parts.asciicast import Asciicast
from shellproof.guest.adapter_parts.screen import Screen

COLUMNS, ROWS = 120, 40
TERM = "xterm-256color"
POLL_SECONDS = 0.05
# A spinner changes the screen many times a second, and the host needs only the latest.
SHOW_EVERY_SECONDS = 0.25


class Terminal:
    """Make it on the main thread of a process that leads a session and has no terminal yet.

    Args:
        record: Appends to the asciicast.
        show: Gets the screen's text when that has changed.
    """

    def __init__(self, record: Callable[[str], None], show: Callable[[str], None]) -> None:
        self._window, self._device = os.openpty()
        fcntl.ioctl(self._device, termios.TIOCSWINSZ, struct.pack("HHHH", ROWS, COLUMNS, 0, 0))
        fcntl.ioctl(self._device, termios.TIOCSCTTY, 0)
        # The session's leader gets SIGHUP when the window closes. Unlike SIG_IGN, a handler isn't inherited.
        signal.signal(signal.SIGHUP, lambda *_: None)
        self._show = show
        self._cast = Asciicast(COLUMNS, ROWS, TERM, record)
        self._screen = Screen(COLUMNS, ROWS, self._write)
        self._watchers: list[Callable[[str], None]] = []
        self._closing = threading.Event()
        self._showing = threading.Lock()
        self._frozen = False
        self._reader = threading.Thread(target=self._read, daemon=True)

    @property
    def text(self) -> str:
        """What the screen shows now."""
        return self._screen.text

    def start(self, argv: list[str], env: dict[str, str]) -> "subprocess.Popen[bytes]":
        """Starts the program as the terminal's foreground job."""
        self._program = subprocess.Popen(
            argv,
            stdin=self._device,
            stdout=self._device,
            stderr=self._device,
            env={"TERM": TERM} | env,
            process_group=0,
            preexec_fn=self._take_foreground,
        )
        self._reader.start()
        return self._program

    def wait(self) -> int:
        """Waits for the program to end, takes the terminal back as a shell does, and returns the exit status."""
        status = self._program.wait()
        # Otherwise the worker's own end would send SIGHUP to whatever is left of the job.
        with contextlib.suppress(OSError):
            self._take_foreground()
        return status

    def has_ended(self) -> bool:
        return self._program.returncode is not None

    def press(self, keys: str) -> None:
        """Sends keys, and returns once the program has read them or has ended."""
        self._cast.add("i", keys)
        self._write(keys)
        # The kernel hands the keys over a moment after the write.
        time.sleep(POLL_SECONDS)
        while not self.has_ended() and self._has_unread_keys():
            time.sleep(POLL_SECONDS)

    def close(self) -> None:
        """Closes the window: the program's reads and writes fail, and its job gets SIGHUP."""
        self._cast.add("m", "The terminal was closed.")
        self._closing.set()
        self._reader.join()
        os.close(self._window)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._program.pid, signal.SIGHUP)

    def freeze(self, text: str) -> None:
        """Makes `text` the last screen that the host gets."""
        with self._showing:
            self._frozen = True
            self._show(text)

    @contextlib.contextmanager
    def watched_by(self, watcher: Callable[[str], None]) -> Iterator[None]:
        """Meanwhile `watcher` gets each row that appears on the screen, once."""
        seen = set(self.text.splitlines())

        def once(row: str) -> None:
            if row not in seen:
                seen.add(row)
                watcher(row)

        self._watchers.append(once)
        try:
            yield
        finally:
            self._watchers.remove(once)

    def _take_foreground(self) -> None:
        # A background process that does this is stopped by SIGTTOU, unless it blocks that signal.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTTOU})
        os.tcsetpgrp(self._device, os.getpgrp())
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def _has_unread_keys(self) -> bool:
        return not self._closing.is_set() and fcntl.ioctl(self._device, termios.FIONREAD, bytes(4)) != bytes(4)

    def _write(self, keys: str) -> None:
        if not self._closing.is_set():
            os.write(self._window, keys.encode())

    def _read(self) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        shown, shown_at = "", 0.0
        while not self._closing.is_set():
            if select.select([self._window], [], [], POLL_SECONDS)[0]:
                output = decoder.decode(os.read(self._window, 65536))
                self._cast.add("o", output)
                for row in self._screen.feed(output):
                    for watcher in tuple(self._watchers):
                        watcher(row)
            if time.monotonic() - shown_at >= SHOW_EVERY_SECONDS and self.text not in (shown, ""):
                shown, shown_at = self.text, time.monotonic()
                with self._showing:
                    if not self._frozen:
                        self._show(shown)
