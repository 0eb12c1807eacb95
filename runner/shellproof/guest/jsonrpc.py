"""JSON-RPC over lines, with a harness that is a child process. The ACP, Codex and MCP adapters share it."""

import contextlib
import itertools
import json
import subprocess
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import IO, Any

from shellproof.guest.api import HarnessCrashed, UnknownResult

Message = dict[str, Any]

METHOD_NOT_FOUND = -32601
# Parse error, unknown method, invalid parameters: we don't speak this version's protocol, which is no fault of its own.
MISUNDERSTOOD = (-32700, METHOD_NOT_FOUND, -32602)
TRANSCRIPT_LINE_CHARACTERS = 2000
DRAIN_SECONDS = 2


class Refused(Exception):
    """The harness answered a request with an error."""

    def __init__(self, error: object) -> None:
        self.raw = as_json({"error": error})
        super().__init__(self.raw)


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def member(answer: object, name: str, kind: Any) -> Any:
    """One member of an answer, of the type that the protocol promises. A missing member counts as null."""
    if not isinstance(answer, dict) or not isinstance(answer.get(name), kind):
        raise UnknownResult(as_json(answer), f"no valid `{name}` in the answer")
    return answer.get(name)


class Peer:
    """One end of a connection. Any thread may send; `on_message` gets the harness's own requests and notifications.

    `on_message` and the callbacks of futures run in wire order on the reading thread, and must not wait for an answer.
    The streams are the process's own unless others are given.
    """

    def __init__(
        self,
        process: "subprocess.Popen[bytes]",
        on_message: Callable[[Message], None],
        transcript: Callable[[str], None],
        streams: tuple[IO[bytes], IO[bytes]] | None = None,
    ) -> None:
        reader, writer = streams or (process.stdout, process.stdin)
        assert reader and writer
        self._process, self._reader, self._writer = process, reader, writer
        self._on_message, self._transcript = on_message, transcript
        self._ids = itertools.count(1)
        self._owed: dict[int, Future[Any]] = {}
        self._state, self._writing = threading.Lock(), threading.Lock()
        # Resolves to the exception that every call gets from then on.
        self.ended: Future[Exception] = Future()
        self._reading = threading.Thread(target=self._read, daemon=True)

    def listen(self) -> None:
        """Start reading. It is apart from the constructor so that `on_message` can already use this object."""
        self._reading.start()
        threading.Thread(target=self._reap, daemon=True).start()

    def request(self, method: str, params: Message) -> Future[Any]:
        answer: Future[Any] = Future()
        with self._state:
            if self.ended.done():
                answer.set_exception(self.ended.result())
                return answer
            number = next(self._ids)
            self._owed[number] = answer
        self._send({"id": number, "method": method, "params": params})
        return answer

    def call(self, method: str, params: Message) -> Any:
        """Waits without a limit: the lab's watchdog decides when a harness has hung."""
        return self.request(method, params).result()

    def notify(self, method: str, params: Message | None = None) -> None:
        self._send({"method": method} if params is None else {"method": method, "params": params})

    def respond(self, request: Message, result: Message) -> None:
        self._send({"id": request["id"], "result": result})

    def decline(self, message: Message) -> None:
        """For a message that we have no use for. Only a request needs to be told."""
        if "id" in message:
            self._send({"id": message["id"], "error": {"code": METHOD_NOT_FOUND, "message": "Method not found"}})

    def hang_up(self) -> None:
        with self._writing, contextlib.suppress(OSError):
            self._writer.close()

    def _send(self, message: Message) -> None:
        line = json.dumps({"jsonrpc": "2.0", **message})
        # The reading side reports a harness that has gone, with its exit status.
        with self._writing, contextlib.suppress(OSError, ValueError):
            self._record(">", line)
            self._writer.write(line.encode() + b"\n")
            self._writer.flush()

    def _record(self, direction: str, line: str) -> None:
        cut = len(line) - TRANSCRIPT_LINE_CHARACTERS
        note = f" [shellproof cut {cut} characters]" if cut > 0 else ""
        self._transcript(f"{direction} {line[:TRANSCRIPT_LINE_CHARACTERS]}{note}\n")

    def _read(self) -> None:
        try:
            with contextlib.suppress(ConnectionError):
                for line in self._reader:
                    # Half a line is what a harness leaves when it dies while writing.
                    if line.endswith(b"\n") and line.strip():
                        self._receive(line.decode(errors="replace").strip())
        except Exception as error:
            self._end(error)
        else:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(DRAIN_SECONDS)
            self._end(crash_of(self._process))

    def _receive(self, line: str) -> None:
        self._record("<", line)
        if not line.startswith("{"):
            return  # A banner or a log line; the transcript has it.
        try:
            message = json.loads(line)
        except ValueError:
            raise UnknownResult(line, "not JSON") from None
        if "method" in message:
            self._on_message(message)
            return
        with self._state:
            answer = self._owed.pop(message.get("id"), None)
        if answer is None:
            raise UnknownResult(line, "an answer to no request")
        if "result" in message:
            answer.set_result(message["result"])
        elif isinstance(error := message.get("error"), dict) and error.get("code") not in MISUNDERSTOOD:
            answer.set_exception(Refused(error))
        else:
            answer.set_exception(UnknownResult(line, "the request wasn't understood"))

    def _reap(self) -> None:
        self._process.wait()
        # A leaked child may hold the pipe open, so the end of the stream may never come.
        self._reading.join(DRAIN_SECONDS)
        self._end(crash_of(self._process))

    def _end(self, reason: Exception) -> None:
        with self._state:
            if self.ended.done():
                return
            self.ended.set_result(reason)
            owed, self._owed = self._owed, {}
        for answer in owed.values():
            answer.set_exception(reason)


def crash_of(process: "subprocess.Popen[bytes]") -> HarnessCrashed:
    if (status := process.returncode) is None:
        return HarnessCrashed("the harness closed its connection")
    return HarnessCrashed(f"the harness ended with {f'signal {-status}' if status < 0 else f'status {status}'}")
