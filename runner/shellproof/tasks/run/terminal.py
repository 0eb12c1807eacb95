"""Joins the user's terminal to the one in the container."""

import contextlib
import os
import select
import signal
import threading
from collections.abc import Callable, Iterator

from shellproof.errors import InputError
from shellproof.guest.common.tunnel import in_background
from shellproof.guest.common.wire import packed
from shellproof.sandbox.connection import Frame

KEYBOARD, SCREEN = 0, 1
# For a program that was ended in full-screen mode: show the cursor, reset colours, stop mouse and paste reports.
RESET = b"\x1b[?25h\x1b[0m\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1004l\x1b[?1006l\x1b[?2004l"
# The terminal types that Debian's base system describes.
KNOWN_TYPES = (
    "xterm",
    "xterm-256color",
    "screen",
    "screen-256color",
    "tmux",
    "tmux-256color",
    "linux",
    "vt100",
    "dumb",
)


def has_terminal() -> bool:
    return os.isatty(KEYBOARD) and os.isatty(SCREEN)


def require_terminal() -> None:
    if not has_terminal():
        raise InputError("An interactive run needs a terminal. For a headless one, give --prompt or --prompt-file.")


def terminal_env() -> dict[str, str]:
    kind = os.environ.get("TERM", "")
    colours = {"COLORTERM": os.environ["COLORTERM"]} if "COLORTERM" in os.environ else {}
    return {"TERM": kind if kind in KNOWN_TYPES else "xterm-256color", **colours}


def terminal_size() -> list[int]:
    columns, rows = os.get_terminal_size(SCREEN)
    return [columns or 80, rows or 24]


def show(data: bytes) -> None:
    # A terminal that was closed mustn't keep the diff from being saved.
    with contextlib.suppress(OSError):
        while data:
            data = data[os.write(SCREEN, data) :]


@contextlib.contextmanager
def joined(send: Callable[[Frame], None], on_hangup: Callable[[], None]) -> Iterator[None]:
    """In raw mode every key, Ctrl-C and Ctrl-D too, is the container's."""
    # Windows has neither module.
    import termios
    import tty

    over = threading.Event()

    def pass_keys() -> None:
        with contextlib.suppress(OSError):
            while not over.is_set():
                if select.select([KEYBOARD], [], [], 0.05)[0]:
                    if not (keys := os.read(KEYBOARD, 4096)):
                        break
                    send({"event": "keys", "data": packed(keys)})
        if not over.is_set():
            on_hangup()

    def pass_size() -> None:
        with contextlib.suppress(OSError):
            send({"event": "resize", "size": terminal_size()})

    saved = termios.tcgetattr(KEYBOARD)
    # A handler can interrupt a send that holds the channel's lock, so it leaves its own to a thread.
    previous = signal.signal(signal.SIGWINCH, lambda *_: in_background(pass_size))
    tty.setraw(KEYBOARD, termios.TCSANOW)
    typing = in_background(pass_keys)
    try:
        yield
    finally:
        over.set()
        typing.join()
        signal.signal(signal.SIGWINCH, previous)
        show(RESET)
        with contextlib.suppress(termios.error):
            termios.tcsetattr(KEYBOARD, termios.TCSANOW, saved)
