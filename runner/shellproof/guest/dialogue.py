"""The scripted model's side of a fixture: it holds the agent's request until the lab has a tool call to make."""

import json
import threading
from collections.abc import Callable
from dataclasses import dataclass

from shellproof.guest.api import UnknownResult
from shellproof.guest.scripted.turns import Json, Request, ToolCall, Turn

FINAL_TURN = Turn("Done.")


@dataclass(frozen=True)
class ToolReply:
    """What the model got for one tool call."""

    text: str
    is_error: bool = False
    # Other text that came with the result, such as a notice that a job has ended.
    remarks: tuple[str, ...] = ()


class Dialogue:
    """A script for the model server. The agent's main requests are those that offer `main_tool`."""

    def __init__(self, main_tool: str, record: Callable[[Json], None]) -> None:
        self.tools: dict[str, Json] = {}
        self._main_tool, self._record = main_tool, record
        self._changed = threading.Condition()
        self._one_call = threading.Lock()
        # The request that waits for a turn, and the turn that waits for it.
        self._held: Request | None = None
        self._turn: Turn | None = None
        self._other_tools: list[str] = []
        self._finished = False
        self._end: Exception | None = None

    def __call__(self, request: Request) -> Turn:
        if self._main_tool not in request.tools:
            # Agents also ask for titles and summaries.
            self._other_tools = list(request.tools) or self._other_tools
            self._record({"aside": request.model, "tools": list(request.tools)})
            return FINAL_TURN
        with self._changed:
            self._held, self.tools = request, request.tools
            self._changed.notify_all()
            # An agent that grows impatient asks again, and only its newest request is still listened to.
            self._changed.wait_for(lambda: self._turn or self._finished or self._held is not request)
            if self._held is not request or self._turn is None:
                return FINAL_TURN
            turn, self._turn, self._held = self._turn, None, None
            return turn

    def wait_until_asked(self) -> Request:
        """Waits without a limit: the lab's watchdog decides when an agent has hung."""
        with self._changed:
            self._changed.wait_for(lambda: self._end or (self._held and not self._turn))
            if self._end and not self.tools and self._other_tools:
                raise UnknownResult(self._other_tools, f"no tool `{self._main_tool}` among those offered")
            if self._end:
                raise self._end
            assert self._held
            return self._held

    def call(self, tool: str, arguments: Json) -> ToolReply:
        with self._one_call:
            self.wait_until_asked()
            call = ToolCall(tool, arguments)
            self._record({"call": tool, "arguments": arguments})
            with self._changed:
                self._turn = Turn(calls=(call,))
                self._changed.notify_all()
            request = self.wait_until_asked()
            # Some agents decorate the call's id, and some leave it out.
            results = [each for each in request.results if call.id in each.call_id or not each.call_id]
            if len(results) != 1:
                came = json.dumps([*map(vars, request.results), *request.remarks], ensure_ascii=False)
                raise UnknownResult(came, f"the agent's next request doesn't hold one result for `{tool}`")
            reply = ToolReply(results[0].text, results[0].is_error, request.remarks)
            self._record({"told": reply.text, "is_error": reply.is_error, "remarks": reply.remarks})
            return reply

    def finish(self) -> None:
        """From now on the model only says that it is done, which ends a headless run."""
        with self._changed:
            self._finished = True
            self._changed.notify_all()

    def end(self, reason: Exception) -> None:
        """Every call, under way or to come, raises this."""
        with self._changed:
            self._end = self._end or reason
            self._changed.notify_all()
