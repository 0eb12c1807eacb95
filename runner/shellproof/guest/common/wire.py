"""The one protocol between the host and a guest program. docs/wire-protocol.md describes it."""

import _thread
import binascii
import io
import json
import os

VERSION = 1
MAX_FRAME = 4 * 1024 * 1024
CHUNK_BYTES = 64 * 1024

# Every run waits for a guest program to start, and `typing` is slow to import.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping
    from typing import IO, Any

    Frame = dict[str, Any]


class WireError(Exception):
    """The other end sent something that isn't a frame."""


class Refusal(Exception):
    """A request can't be done, for a reason that the user can put right."""


def packed(data: bytes) -> str:
    """Bytes as the `data` of a frame."""
    return binascii.b2a_base64(data, newline=False).decode()


def unpacked(frame: "Frame") -> bytes:
    """The bytes in a frame's `data`."""
    return binascii.a2b_base64(frame["data"])


def data_events(event: str, data: bytes, **fields: object) -> "Iterator[Frame]":
    """Splits bytes of any size into events that fit in a frame. There is at least one, and `last` marks the end."""
    for start in range(0, len(data) or 1, CHUNK_BYTES):
        end = start + CHUNK_BYTES
        yield {"event": event, **fields, "data": packed(data[start:end]), "last": end >= len(data)}


def encode(frame: "Frame") -> bytes:
    return json.dumps({"v": VERSION, **frame}).encode() + b"\n"


def decode(line: bytes) -> "Frame":
    """The frame in a line. Raises WireError if the line is too long, isn't JSON, or has another version."""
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

    def disown(self) -> None:
        """For a forked child, which must neither use its parent's channel nor keep it open."""
        # The descriptors stay taken, so that the file objects can never close or write to another file.
        with open(os.devnull, "r+b", buffering=0) as nothing:
            for stream in (self._reader, self._writer):
                os.dup2(nothing.fileno(), stream.fileno(), inheritable=False)

    def receive_line(self) -> bytes | None:
        line = self._reader.readline(MAX_FRAME + 1)
        # A sender that dies midway leaves half a line.
        return line if line.endswith(b"\n") or len(line) > MAX_FRAME else None

    def receive(self) -> "Frame | None":
        """The next frame, or None once the other end has closed. Raises WireError for a bad one."""
        line = self.receive_line()
        return None if line is None else decode(line)

    def frames(self, handlers: "Mapping[str, Callable[[Frame], object]]") -> "Iterator[Frame]":
        """Reads until the other end closes. Each event goes to its handler, and every other frame is yielded."""
        while (frame := self.receive()) is not None:
            if "event" in frame:
                handlers[frame["event"]](frame)
            else:
                yield frame

    def answer(self, request: "Frame", work: "Callable[[Frame], Frame]") -> None:
        """Calls `work` with the request, and sends back its result or its exception."""
        try:
            answer: Frame = {"reply": work(request)}
        except Refusal as refusal:
            answer = {"refused": str(refusal)}
        except Exception as error:
            answer = {"error": f"{type(error).__name__}: {error}"}
        self.send({"id": request["id"], **answer})

    def send_line(self, line: bytes) -> None:
        with self._sending:
            self._writer.write(line)
            self._writer.flush()

    def send(self, frame: "Frame") -> None:
        self.send_line(encode(frame))
