"""Docker's attached socket as an ordinary pair of byte streams."""

import contextlib
import io
import socket
import struct
from typing import IO, TYPE_CHECKING, Any, cast

from shellproof.guest.common.wire import Channel

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, WriteableBuffer

STDERR = 2
KEPT_STDERR_BYTES = 4000


class Attachment(io.RawIOBase):
    """Reads give the process's stdout and writes go to its stdin. The end of its stderr is kept for errors."""

    def __init__(self, attached: Any) -> None:
        # The SDK returns a file around the socket for Unix and plain TCP, and the socket itself otherwise.
        self._attached = attached
        self._socket = getattr(attached, "_sock", attached)
        self._socket.settimeout(None)
        self._left_in_frame = 0
        self.stderr = b""

    def channel(self) -> Channel:
        return Channel(io.BufferedReader(self, 256 * 1024), cast(IO[bytes], self))

    def stderr_tail(self) -> str:
        return self.stderr.decode(errors="replace")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        while not self._left_in_frame:
            if len(header := self._receive_exactly(8)) < 8:
                return 0
            stream, size = struct.unpack(">BxxxL", header)
            if stream == STDERR:
                self.stderr = (self.stderr + self._receive_exactly(size))[-KEPT_STDERR_BYTES:]
            else:
                self._left_in_frame = size
        view = memoryview(buffer)
        data = self._receive(min(len(view), self._left_in_frame))
        view[: len(data)] = data
        self._left_in_frame -= len(data)
        return len(data)

    def read_terminal(self) -> bytes:
        """For a process on a pseudo-terminal, whose output the engine sends with no frames. Empty at its end."""
        return self._receive(64 * 1024)

    def write(self, data: "ReadableBuffer") -> int:
        self._socket.sendall(data)
        return len(memoryview(data))

    def hang_up(self) -> None:
        """Also wakes a thread that is reading."""
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        # The SDK keeps the HTTP response on the socket; if that stays open, it warns when it is collected.
        for part in (getattr(self._attached, "_response", None), self._attached, self._socket):
            with contextlib.suppress(OSError, ValueError, AttributeError):
                part.close()  # type: ignore[union-attr]

    def _receive(self, size: int) -> bytes:
        try:
            return bytes(self._socket.recv(size))
        except OSError:
            return b""

    def _receive_exactly(self, size: int) -> bytes:
        data = b""
        while len(data) < size and (piece := self._receive(size - len(data))):
            data += piece
        return data
