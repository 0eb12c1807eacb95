"""One terminal of an ACP client, used in the order that the protocol prescribes."""

import threading
import time
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from typing import Any

from shellproof.guest.adapter_parts.acp_session import AcpSession
from shellproof.guest.api import Command, Outcome, Result
from shellproof.guest.jsonrpc import Refused, as_json, member

POLL_SECONDS = 0.1
ANCHOR_CHARACTERS = 1024


def unseen(before: str, now: str, truncated: bool) -> str:
    """What `now` adds. A truncated output is a sliding window with no offset, so the overlap has to be looked for."""
    if not truncated:
        return now[len(before) :]
    anchor = before[-ANCHOR_CHARACTERS:]
    if anchor and (at := now.rfind(anchor)) >= 0:
        return now[at + len(anchor) :]
    return now[next((size for size in range(len(anchor), 0, -1) if now.startswith(anchor[-size:])), 0) :]


class AcpTerminal:
    def __init__(self, session: AcpSession, command: Command, argv: list[str], cwd: str) -> None:
        self._session, self._live = session, command.live
        self._seen = ""
        self._killed = self._announced_end = False
        # A background job is read by its watcher and by the lab, and snapshots must be compared in order.
        self._reading = threading.Lock()
        self.created = session.request("terminal/create", command=argv[0], args=argv[1:], cwd=cwd).result()
        self.id: str = member(self.created, "terminalId", str)
        self._live.start(command.text, cwd)
        self._exit = self._request("wait_for_exit")

    def follow(self, deadline: float, cancelled: Future[Any]) -> Outcome:
        """Poll until the command exits, the deadline passes or `cancelled` resolves. Listeners change nothing."""
        while (left := deadline - time.monotonic()) > 0:
            wait([self._exit, cancelled], min(POLL_SECONDS, left), FIRST_COMPLETED)
            if self._exit.done():
                break
            if cancelled.done():
                return "stopped"
            self._read()
        return "exited" if self._exit.done() else "timed-out"

    def status(self) -> Result:
        exited = self._exit.done()
        answers = {"terminal/wait_for_exit": self._exit.result()} if exited else {}
        return self._result("exited" if exited else "still-running", answers)

    def finish(self, outcome: Outcome) -> Result:
        """Kill the command unless it has exited, take its last output, and release the terminal."""
        if outcome == "exited":
            result = self.status()
        else:
            self._killed = not self._exit.done()
            result = self._result(outcome, {"terminal/kill": self._request("kill").result()})
        try:
            self._request("release").result()
        except Refused as error:
            return replace(result, raw=f"[{result.raw}, {error.raw}]")
        return result

    @property
    def output_so_far(self) -> str:
        return self._seen

    def _request(self, method: str) -> Future[Any]:
        return self._session.request(f"terminal/{method}", terminalId=self.id)

    def _result(self, outcome: Outcome, answers: dict[str, Any]) -> Result:
        last = outcome != "still-running"
        snapshot = self._read(last)
        status = answers.get("terminal/wait_for_exit") or member(snapshot, "exitStatus", dict | None) or {}
        exit_code, signal = member(status, "exitCode", int | None), member(status, "signal", str | None)
        with self._reading:
            if last and not self._announced_end:
                self._announced_end = True
                self._live.end(exit_code, killed=self._killed or signal is not None)
        raw = as_json(answers | {"terminal/output": snapshot})
        return Result(outcome, raw, snapshot["output"], exit_code, signal, job=None if last else self.id)

    def _read(self, last: bool = False) -> Any:
        with self._reading:
            snapshot = self._request("output").result()
            text = member(snapshot, "output", str)
            if not last:
                # Half a character shows as U+FFFD until its other half is written.
                text = text.rstrip("\ufffd")
            news = unseen(self._seen, text, member(snapshot, "truncated", bool))
            self._seen = text
            if news and not self._announced_end:
                self._live.output("merged", news)
            return snapshot
