"""One `command/exec` request: its deltas, and the answer that comes when the command has ended."""

import base64
import codecs
import time
from concurrent.futures import Future
from typing import Any

from shellproof.guest.api import Command, Outcome, Result, Stream, UnknownResult
from shellproof.guest.jsonrpc import Message, Peer, Refused, as_json, member

STREAMS: tuple[Stream, ...] = ("stdout", "stderr")
TIMEOUT_STATUS = 124


class Execution:
    def __init__(self, peer: Peer, command: Command, params: Message) -> None:
        self.peer, self.command, self.params = peer, command, params
        # Deltas are bytes, and may end in the middle of a character.
        self.decoders = {stream: codecs.getincrementaldecoder("utf-8")("replace") for stream in STREAMS}
        self.streamed: list[str] = []
        self.capped: list[str] = []
        self.terminated = False
        self.sent_at = 0.0
        self.result: Future[Result] = Future()

    def send(self) -> None:
        # The server doesn't announce a start: the request is all that a host has.
        self.command.live.start(self.command.text, self.params["cwd"])
        self.sent_at = time.monotonic()
        self.peer.request("command/exec", self.params).add_done_callback(self.on_answer)

    def wait(self) -> Result:
        return self.result.result()

    def status(self) -> Result:
        """There is no call for this: a command runs for as long as its request is unanswered."""
        if self.result.done():
            return self.wait()
        output = "".join(self.streamed)
        return Result("still-running", self.raw({"result": None}, output), output, job=self.command.id)

    def terminate(self) -> Result | None:
        """The refusal, if the server refuses while the command still runs."""
        self.terminated = True
        try:
            self.peer.call("command/exec/terminate", {"processId": self.command.id})
        except Refused as error:
            self.terminated = False
            if not self.result.done():
                return Result("refused", error.raw, failed=True)
        return None

    def on_delta(self, delta: Message) -> None:
        if (stream := delta.get("stream")) not in STREAMS:
            raise UnknownResult(as_json(delta), "unknown stream")
        self.emit(stream, self.decoders[stream].decode(base64.b64decode(member(delta, "deltaBase64", str))))
        if delta.get("capReached"):
            self.capped.append(stream)

    def emit(self, stream: Stream, text: str) -> None:
        if text:
            self.streamed.append(text)
            self.command.live.output("merged" if self.params.get("tty") else stream, text)

    def on_answer(self, answer: Future[Any]) -> None:
        try:
            self.result.set_result(self.translate(answer.result()))
        except Refused as error:
            # -32600 also covers requests that this version can't read, which is no fault of its own.
            if "Invalid request" in error.raw:
                self.result.set_exception(UnknownResult(error.raw, "the request wasn't understood"))
                return
            self.command.live.end(None, killed=False)
            streamed = "".join(self.streamed)
            self.result.set_result(Result("refused", error.raw, streamed, failed=True, spawned=bool(streamed)))
        except Exception as error:
            self.result.set_exception(error)

    def translate(self, answer: Any) -> Result:
        exit_code = member(answer, "exitCode", int)
        for stream in STREAMS:
            self.emit(stream, self.decoders[stream].decode(b"", final=True))
        streamed = "".join(self.streamed)
        buffered = {stream: member(answer, stream, str) for stream in STREAMS}
        for stream, text in buffered.items():
            if text:
                self.command.live.output(stream, text)
        # 124 is the only sign of a timeout, and a command can exit with it too; then it comes early.
        overdue = "disableTimeout" not in self.params and time.monotonic() - self.sent_at >= self.command.timeout
        outcome: Outcome = "stopped" if self.terminated else "exited"
        if exit_code == TIMEOUT_STATUS and overdue:
            outcome = "timed-out"
        self.command.live.end(exit_code, killed=outcome != "exited")
        output = streamed + "".join(buffered.values())
        return Result(outcome, self.raw({"result": answer}, streamed), output, exit_code)

    def raw(self, answer: Message, streamed: str) -> str:
        if not self.params.get("streamStdoutStderr"):
            return as_json(answer["result"])
        return as_json({"outputDelta, decoded": streamed, "capReached": self.capped} | answer)
