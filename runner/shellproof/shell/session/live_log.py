"""Records one command's live events in the history, within a budget."""

from collections.abc import Mapping
from typing import Any

from shellproof.shell.history import LiveEvent, Noted
from shellproof.shell.session.recorder import Recorder
from shellproof.shell.session.text_search import TextSearch

HEAD_CHARACTERS = 32 * 1024
# What an event costs beyond its text.
EVENT_COST = 100
# Past the head, this many events are kept for each text. That is more than any check can ask for.
MOST_MATCHES = 101


class LiveLog:
    """Keeps the head of the output, and past it only the places where a text that a check looks for appears."""

    def __init__(self, recorder: Recorder, step: str, sought: Mapping[str, str]) -> None:
        self.search = TextSearch(sought)
        self._recorder, self._step, self._sought = recorder, step, sought
        self._room = HEAD_CHARACTERS
        self._room_for_matches = dict.fromkeys(sought, MOST_MATCHES)

    def add(self, frame: dict[str, Any]) -> None:
        text, dropped = frame.get("text", ""), frame.get("dropped", 0)
        matches = {}
        if frame["kind"] == "output":
            matches = self.search.add(text)
            text = self._worth_keeping(text, list(matches))
            if not text and not dropped:
                return
        self._recorder.record(
            LiveEvent(
                step=self._step,
                kind=frame["kind"],
                text=text,
                stream=str(frame.get("stream", "merged")),
                cwd=frame.get("cwd", ""),
                exit_code=frame.get("exit_code"),
                killed=frame.get("killed", False),
                dropped=dropped,
                matches=matches,
            )
        )

    def _worth_keeping(self, text: str, found: list[str]) -> str:
        if self._room > 0:
            self._room -= len(text) + EVENT_COST
            if self._room <= 0:
                self._recorder.record(Noted(text=f"Cut: only the head of step {self._step}'s live output is kept."))
            return text
        for key in found:
            self._room_for_matches[key] -= 1
        return "".join(f"\n[…]{self._sought[key]}[…]\n" for key in found if self._room_for_matches[key] >= 0)
