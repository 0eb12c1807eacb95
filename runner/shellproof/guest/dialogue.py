"""The scripted model's side of a fixture: it holds the agent's request until the lab has a tool call to make."""

import json
import threading
from collections.abc import Callable, Sequence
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
    # The user pressed the key that cancels while this call was under way. The agent may have ignored that.
    after_cancel: bool = False


class Dialogue:
    """A script for the model server. The agent's main requests are those that offer `main_tool`, if one is named."""

    def __init__(self, main_tool: str, record: Callable[[Json], None]) -> None:
        self.tools: dict[str, Json] = {}
        # For the message about an agent that makes no main request: what it offers, and what it asks for instead.
        self.other_tools: list[str] = []
        self.other_requests: dict[str, None] = {}
        self._main_tool, self._record = main_tool, record
        self._changed = threading.Condition()
        self._one_turn = threading.Lock()
        # The request that waits for a turn, and the turn that waits for it.
        self._held: Request | None = None
        self._turn: Turn | None = None
        self._next_prompt: str | None = None
        self._finished = False
        self._final_turn = FINAL_TURN
        self._end: Exception | None = None

    def __call__(self, request: Request) -> Turn:
        if not request.tools or self._main_tool not in (*request.tools, ""):
            # Agents also ask for titles and summaries.
            self.other_tools = list(request.tools) or self.other_tools
            self.other_requests[f"an answer of the model {request.model}, with no tools"] = None
            self._record({"aside": request.model, "tools": list(request.tools)})
            return FINAL_TURN
        with self._changed:
            if self._next_prompt and self._next_prompt not in json.dumps(request.body):
                return FINAL_TURN
            self._held, self.tools = request, request.tools
            self._changed.notify_all()
            # An agent that grows impatient asks again, and only its newest request is still listened to.
            self._changed.wait_for(lambda: self._turn or self._finished or self._held is not request)
            if self._held is not request or self._turn is None:
                return self._final_turn
            turn, self._turn, self._held = self._turn, None, None
            return turn

    def wait_until_asked(self) -> Request:
        """Waits without a limit: the lab's watchdog decides when an agent has hung."""
        with self._changed:
            self._changed.wait_for(lambda: self._end or (self._held and not self._turn))
            if self._end:
                raise self._end
            assert self._held
            return self._held

    def call(self, tool: str, arguments: Json) -> ToolReply:
        return self.call_all([ToolCall(tool, arguments)])[0]

    def call_all(self, calls: Sequence[ToolCall]) -> list[ToolReply]:
        """Makes the calls in one answer of the model.

        Returns:
            What the agent's next request says of each call, in the order of the calls.

        Raises:
            UnknownResult: That request doesn't hold exactly one result for each call.
        """
        with self._one_turn:
            self.wait_until_asked()
            for call in calls:
                self._record({"call": call.name, "arguments": call.arguments})
            with self._changed:
                self._turn, self._next_prompt = Turn(calls=tuple(calls)), None
                self._changed.notify_all()
            request = self.wait_until_asked()
            replies = [self._reply_to(call, calls, request) for call in calls]
            for reply in replies:
                self._record({"told": reply.text, "is_error": reply.is_error, "remarks": reply.remarks})
            return replies

    def _reply_to(self, call: ToolCall, calls: Sequence[ToolCall], request: Request) -> ToolReply:
        cancelled = self._next_prompt is not None
        # Some agents add to the call's id, and some take its punctuation out. Its random end stays.
        mark = call.id.rpartition("_")[2]
        results = [each for each in (request.all_results if cancelled else request.results) if mark in each.call_id]
        unnamed = [each for each in request.results if not each.call_id]
        if not results and len(unnamed) == len(calls):
            # Others leave it out, and keep the order of the calls.
            results = [unnamed[calls.index(call)]]
        if not results and cancelled:
            # The agent has dropped the cancelled call. If that was the first, the remarks start with the system prompt.
            remarks = request.remarks if request.all_results else request.remarks[-1:]
            return ToolReply("", False, remarks, after_cancel=True)
        if len(results) != 1:
            came = json.dumps([*map(vars, request.results), *request.remarks], ensure_ascii=False)
            raise UnknownResult(came, f"the agent's next request doesn't hold one result for `{call.name}`")
        return ToolReply(results[0].text, results[0].is_error, request.remarks, cancelled)

    def expect_prompt(self, prompt: str) -> bool:
        """Says that the user will cancel the turn and then type `prompt`. False when no call is under way.

        An agent tells the model of a cancelled call only with the user's next prompt. A request that comes before that
        one may be cut off by the cancel, so it isn't held.
        """
        with self._changed:
            if self._held or self._next_prompt is not None:
                return False
            self._next_prompt = prompt
            self._record({"user_cancels": True, "next_prompt": prompt})
            return True

    def got_prompt(self) -> bool:
        """Whether the expected prompt has come, or the agent has ended."""
        with self._changed:
            return bool(self._held or self._end or self._next_prompt is None)

    def finish(self, final_turn: Turn = FINAL_TURN) -> None:
        """From now on the model only says that it is done, which ends a headless run."""
        with self._changed:
            self._finished, self._final_turn = True, final_turn
            self._changed.notify_all()

    def end(self, reason: Exception) -> None:
        """Every call, under way or to come, raises this."""
        with self._changed:
            self._end = self._end or reason
            self._changed.notify_all()
