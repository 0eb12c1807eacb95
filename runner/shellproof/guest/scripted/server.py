"""Serves a script over HTTP on the loopback. The request's path chooses the wire format."""

import contextlib
import json
import socketserver
import threading
import traceback
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler
from typing import Any, Protocol

from shellproof.guest.scripted import anthropic, chat, gemini, responses
from shellproof.guest.scripted.turns import Json, Request, Script, Turn

MAX_BODY_BYTES = 128 * 1024 * 1024


class Wire(Protocol):
    def parse(self, path: str, body: Json) -> Request: ...
    def whole(self, request: Request, turn: Turn) -> Json: ...
    def stream(self, request: Request, turn: Turn) -> Iterator[str]: ...


# By the end of the path, since agents differ in what they put before it.
WIRES: dict[str, Wire] = {
    "/messages": anthropic,
    "/responses": responses,
    "/chat/completions": chat,
    ":generateContent": gemini,
    ":streamGenerateContent": gemini,
}
TOKEN_COUNTS = {"/count_tokens": {"input_tokens": 1}, ":countTokens": {"totalTokens": 1}}


class ModelServer(socketserver.ThreadingTCPServer):
    """Listens from the moment it is made. Call `start()` or `serve_forever()` to answer."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, script: Script, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.script = script
        self.url = f"http://127.0.0.1:{self.server_address[1]}"

    def start(self) -> None:
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def unreadable(self, problem: str) -> None:
        """Called for a model request that couldn't be parsed, before it is answered with status 400."""

    def not_found(self, request: str) -> None:
        """Called with the method and the path of a request that is answered with status 404."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: ModelServer

    def handle(self) -> None:
        # An agent that is killed, or gives up on a request, is none of the model's business.
        with contextlib.suppress(ConnectionError):
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def do_GET(self) -> None:
        self.server.not_found(f"{self.command} {self.path[:200]}")
        self._refuse(404, f"the scripted model has nothing at {self.path}")

    do_HEAD = do_GET

    def do_POST(self) -> None:
        path = self.path.partition("?")[0]
        wire = next((wire for end, wire in WIRES.items() if path.endswith(end)), None)
        try:
            body = self._body()
            request = wire.parse(path, json.loads(body)) if wire else None
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            problem = f"the scripted model can't read the request to {path}: {type(error).__name__}: {error}"
            if wire:
                self.server.unreadable(problem)
            return self._refuse(400, problem)
        if wire and request:
            return self._answer(wire, request)
        if count := next((count for end, count in TOKEN_COUNTS.items() if path.endswith(end)), None):
            return self._send(200, "application/json", json.dumps(count))
        return self.do_GET()

    def _answer(self, wire: Wire, request: Request) -> None:
        try:
            turn = self.server.script(request)
        except Exception as error:
            traceback.print_exc()
            # Agents retry a 500 for minutes.
            return self._refuse(400, f"the model's script failed: {error}")
        if request.streamed:
            return self._send(200, "text/event-stream", "".join(wire.stream(request, turn)))
        return self._send(200, "application/json", json.dumps(wire.whole(request, turn)))

    def _body(self) -> bytes:
        if self.headers.get("Transfer-Encoding", "").lower() != "chunked":
            return self._read(int(self.headers.get("Content-Length", 0)), MAX_BODY_BYTES)
        body = bytearray()
        while size := int(self.rfile.readline(100).partition(b";")[0], 16):
            body += self._read(size, MAX_BODY_BYTES - len(body))
            self.rfile.readline(2)
        self.rfile.readline(2)
        return bytes(body)

    def _read(self, size: int, room: int) -> bytes:
        if not 0 <= size <= room:
            raise ValueError(f"its size isn't within the limit of {MAX_BODY_BYTES >> 20} MB")
        return self.rfile.read(size)

    def _refuse(self, status: int, message: str) -> None:
        error = {"type": "invalid_request_error", "code": status, "message": message}
        self._send(status, "application/json", json.dumps({"type": "error", "error": error}))

    def _send(self, status: int, content_type: str, text: str) -> None:
        data = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(data)))
        if status != 200:
            # The request's body may be unread.
            self.send_header("Connection", "close")
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)
