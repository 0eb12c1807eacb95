"""Carries TCP connections inside a channel's frames, so that a container with no network can be reached."""

import contextlib
import itertools
import queue
import socket
import threading
from collections.abc import Callable
from typing import Any

from shellproof.guest.common.wire import CHUNK_BYTES, packed, unpacked


def in_background(work: Callable[..., object], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


class Tunnel:
    """One end of a tunnel. The listening end calls `serve`, and the other is given `connect`. Empty data means EOF."""

    def __init__(
        self, name: str, send: Callable[[dict[str, Any]], None], connect: Callable[[], socket.socket] | None = None
    ) -> None:
        self._name, self._send, self._connect = name, send, connect
        # A queue for each connection, so that a slow reader holds up no other.
        self._inboxes: dict[int, queue.SimpleQueue[bytes]] = {}

    def serve(self, listener: socket.socket) -> None:
        """Returns when the listener is shut down."""
        with contextlib.suppress(OSError):
            for number in itertools.count():
                connection, _ = listener.accept()
                inbox = self._inboxes[number] = queue.SimpleQueue()
                self._send({"event": self._name, "connection": number, "open": True})
                in_background(self._carry, number, inbox, connection)

    def receive(self, frame: dict[str, Any]) -> None:
        number = frame["connection"]
        if frame.get("open"):
            self._inboxes[number] = queue.SimpleQueue()
            in_background(self._carry, number, self._inboxes[number], None)
        elif inbox := self._inboxes.get(number):
            inbox.put(unpacked(frame))

    def close(self) -> None:
        for inbox in list(self._inboxes.values()):
            inbox.put(b"")

    def _carry(self, number: int, inbox: "queue.SimpleQueue[bytes]", connection: socket.socket | None) -> None:
        try:
            if connection is None:
                assert self._connect
                connection = self._connect()
            if connection.family != socket.AF_UNIX:
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        except OSError:
            self._pass_on(number, b"")
        else:
            with connection:
                reading = in_background(self._read, number, connection)
                with contextlib.suppress(OSError):
                    while data := inbox.get():
                        connection.sendall(data)
                    connection.shutdown(socket.SHUT_WR)
                reading.join()
        del self._inboxes[number]

    def _read(self, number: int, connection: socket.socket) -> None:
        with contextlib.suppress(OSError):
            while data := connection.recv(CHUNK_BYTES):
                self._pass_on(number, data)
        self._pass_on(number, b"")

    def _pass_on(self, number: int, data: bytes) -> None:
        with contextlib.suppress(OSError, ValueError):
            self._send({"event": self._name, "connection": number, "data": packed(data)})
