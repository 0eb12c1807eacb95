"""Frames between host and guest: one JSON object per line, versioned and bounded."""

import _thread
import io
import json
import os

VERSION = 1
MAX_FRAME = 4 * 1024 * 1024

# Any JSON object. The supervisor starts in every run, so it does without importing `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO, Any

    Frame = dict[str, Any]


class WireError(Exception):
    pass


def encode(frame: "Frame") -> bytes:
    return json.dumps({"v": VERSION, **frame}).encode() + b"\n"


def decode(line: bytes) -> "Frame":
    if len(line) > MAX_FRAME:
        raise WireError(f"a frame is over {MAX_FRAME} bytes: {line[:200]!r}")
    try:
        frame = json.loads(line)
    except (ValueError, RecursionError):
        raise WireError(f"a frame isn't JSON: {line[:200]!r}") from None
    if not isinstance(frame, dict) or frame.get("v") != VERSION:
        raise WireError(f"a frame isn't of version {VERSION}: {line[:200]!r}")
    return frame


class Channel:
    """One end of a connection. Any thread may send."""

    def __init__(self, reader: "IO[bytes]", writer: "IO[bytes]") -> None:
        self._reader = reader
        self._writer = writer
        self._sending = _thread.allocate_lock()

    @classmethod
    def from_standard_streams(cls) -> "Channel":
        """Takes over descriptors 0 and 1, on copies that no child inherits."""
        return cls(io.BufferedReader(io.FileIO(os.dup(0), "r")), io.BufferedWriter(io.FileIO(os.dup(1), "w")))

    def receive_line(self) -> bytes | None:
        line = self._reader.readline(MAX_FRAME + 1)
        # A sender that dies midway leaves half a line.
        return line if line.endswith(b"\n") or len(line) > MAX_FRAME else None

    def receive(self) -> "Frame | None":
        line = self.receive_line()
        return None if line is None else decode(line)

    def send_line(self, line: bytes) -> None:
        with self._sending:
            self._writer.write(line)
            self._writer.flush()

    def send(self, frame: "Frame") -> None:
        self.send_line(encode(frame))
