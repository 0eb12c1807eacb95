"""Plays a model script: one turn for each request of the agent's main conversation."""

import json
import threading
from collections.abc import Callable
from typing import Any

from shellproof.guest.scripted.turns import Request, ToolCall, Turn, Usage

CHARACTERS_PER_TOKEN = 4
FINAL_TEXT = "Done."


class Playback:
    def __init__(self, turns: list[dict[str, Any]], shell_tool: str, on_turn: Callable[[int], None]) -> None:
        self._turns, self._shell_tool, self._on_turn = turns, shell_tool, on_turn
        self._played = 0
        self._lock = threading.Lock()

    def __call__(self, request: Request) -> Turn:
        turn = {"say": FINAL_TEXT}
        with self._lock:
            # Requests for a title or a summary offer no shell, and use up no turn.
            if self._shell_tool in request.tools and self._played < len(self._turns):
                turn = self._turns[self._played]
                self._played += 1
                self._on_turn(self._played)
        return _answer(turn, request)


def _answer(turn: dict[str, Any], request: Request) -> Turn:
    calls = (ToolCall(turn["tool"], turn["input"]),) if turn.get("tool") else ()
    read, written = (max(1, len(json.dumps(each)) // CHARACTERS_PER_TOKEN) for each in (request.body, turn))
    return Turn(turn["say"], calls, Usage(read, written))
