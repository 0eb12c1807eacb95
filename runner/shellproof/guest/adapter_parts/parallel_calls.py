"""Collects the tool calls of commands that run at once, so that the model can make them all in one answer."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future

from shellproof.guest.api import Command
from shellproof.guest.dialogue import ToolReply
from shellproof.guest.scripted.turns import ToolCall


class ParallelCalls:
    """`answer` has the model make the given calls, and returns their results in the same order."""

    def __init__(self, answer: Callable[[Sequence[ToolCall]], list[ToolReply]]) -> None:
        self._answer = answer
        self._lock = threading.Lock()
        self._waiting: list[tuple[Command, ToolCall, Future[ToolReply]]] = []

    def call(self, command: Command, call: ToolCall) -> ToolReply:
        """Waits for the other calls of the command's group, each on its own thread, and then for the result."""
        result: Future[ToolReply] = Future()
        with self._lock:
            self._waiting.append((command, call, result))
            group = self._take_group() if len(self._waiting) == command.together else []
        if group:
            try:
                for (_, future), reply in zip(group, self._answer([each for each, _ in group]), strict=True):
                    future.set_result(reply)
            except Exception as error:
                for _, future in group:
                    future.set_exception(error)
        return result.result()

    def _take_group(self) -> "list[tuple[ToolCall, Future[ToolReply]]]":
        # The threads come in any order. The lab numbers its commands in the order of the fixture.
        group, self._waiting = sorted(self._waiting, key=lambda each: int(each[0].id)), []
        return [(call, future) for _, call, future in group]
