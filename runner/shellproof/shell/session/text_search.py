"""Finds a fixture's texts in output as the harness gave it. The saved output is redacted, and could mislead."""

from collections.abc import Mapping

from shellproof.shell.history import Matches


class TextSearch:
    """Searches output that comes in pieces, so a text may straddle two of them."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self.found: set[str] = set()
        self._texts = texts
        self._longest = max(map(len, texts.values()), default=0)
        self._tail = ""

    def add(self, piece: str) -> Matches:
        """How often each text ends in this piece, for those that do."""
        counts = {key: (self._last(len(text) - 1) + piece).count(text) for key, text in self._texts.items()}
        self._tail += piece
        self._tail = self._last(self._longest)
        matches = {key: count for key, count in counts.items() if count}
        self.found |= matches.keys()
        return matches

    def _last(self, characters: int) -> str:
        return self._tail[max(0, len(self._tail) - characters) :]
