"""Records one command's live events in the history, within a budget."""

from typing import Any

from shellproof.model.history import LiveEvent, Noted
from shellproof.store.history import Recorder

HEAD_CHARACTERS = 32 * 1024
# What an event costs beyond its text.
EVENT_COST = 100
WINDOW_CHARACTERS = 2048


class LiveLog:
    """Keeps the head of the output, and past it only the places where a text that a check looks for appears."""

    def __init__(self, recorder: Recorder, step: str, sought: list[str]) -> None:
        self._recorder, self._step = recorder, step
        self._sought = list(sought)
        self._room = HEAD_CHARACTERS
        self._window = ""

    def add(self, frame: dict[str, Any]) -> None:
        text, dropped = frame.get("text", ""), frame.get("dropped", 0)
        if frame["kind"] == "output" and (text := self._worth_keeping(text)) is None and not dropped:
            return
        self._recorder.record(
            LiveEvent(
                step=self._step,
                kind=frame["kind"],
                text=text or "",
                cwd=frame.get("cwd", ""),
                exit_code=frame.get("exit_code"),
                killed=frame.get("killed", False),
                dropped=dropped,
            )
        )

    def _worth_keeping(self, text: str) -> str | None:
        recent = self._window + text
        self._window = recent[-WINDOW_CHARACTERS:]
        found = [each for each in self._sought if each in recent]
        self._sought = [each for each in self._sought if each not in found]
        if self._room > 0:
            self._room -= len(text) + EVENT_COST
            if self._room <= 0:
                self._recorder.record(Noted(text=f"Cut: only the head of step {self._step}'s live output is kept."))
            return text
        return "".join(f"\n[…]{each}[…]\n" for each in found) or None
