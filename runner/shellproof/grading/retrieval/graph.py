"""Ranks passages by a graph of calls and types. Names are matched by their spelling, with no type inference."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from shellproof.grading.retrieval.passages import Passage, words_of

# The share of its weight that a definition hands on to its neighbours, and how many edges the weight travels.
_HANDED_ON, _STEPS = 0.5, 4
# A name that more definitions share than this says too little about which one is meant.
_MOST_NAMESAKES = 4
_MOST_LISTED = 6

Symbol = tuple[str, tuple[str, ...]]


def _symbol(passage: Passage) -> Symbol:
    return passage.path, passage.names


class CodeGraph:
    """Its nodes are functions, types and files. An edge is a call, a use of a type, or membership in a type or file."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self._passages = passages
        self._symbols = list(dict.fromkeys(map(_symbol, passages)))
        by_name: dict[str, list[Symbol]] = defaultdict(list)
        for symbol in filter(lambda each: each[1], self._symbols):
            by_name[symbol[1][-1]].append(symbol)
        # Dictionaries stand in for sets, so that the order is the same in every process.
        self._uses: dict[Symbol, dict[Symbol, None]] = {symbol: {} for symbol in self._symbols}
        self._users: dict[Symbol, dict[Symbol, None]] = {symbol: {} for symbol in self._symbols}
        for passage in passages:
            user, code = _symbol(passage), re.sub(r"(?m)^\s*(?:#|//|/?\*).*", "", passage.text)
            for name in re.findall(r"[\w$]+(?=\s*\()|\b[A-Z]\w+", code):
                found = [each for each in by_name.get(name, ()) if each[0] == passage.path] or by_name.get(name, [])
                for used in found if len(found) <= _MOST_NAMESAKES and name not in passage.names else ():
                    self._uses[user][used] = self._users[used][user] = None

    def describe(self, passage: Passage) -> str:
        """The passage's edges, as a line for the agent."""
        parts = []
        for title, edges in (("Calls or uses", self._uses), ("Used by", self._users)):
            names = list(dict.fromkeys(".".join(names) or path for path, names in edges[_symbol(passage)]))
            parts += [f"{title}: {', '.join(names[:_MOST_LISTED])}."] if names else []
        return " ".join(parts)

    def rank(self, prompt: str) -> list[Passage]:
        """Starts at the definitions whose names the prompt mentions, and spreads along the edges."""
        neighbours = {symbol: [*self._uses[symbol], *self._users[symbol]] for symbol in self._symbols}
        for path, names in self._symbols:
            if names and (owner := (path, names[:-1])) in neighbours:
                neighbours[owner].append((path, names))
                neighbours[path, names].append(owner)
        moving = self._mentioned(prompt)
        scores = Counter[Symbol]()
        for _ in range(_STEPS + 1):
            scores.update(moving)
            arriving: dict[Symbol, float] = defaultdict(float)
            for symbol, weight in moving.items():
                for other in neighbours[symbol]:
                    arriving[other] += _HANDED_ON * weight / len(neighbours[symbol])
            moving = arriving
        return sorted(self._passages, key=lambda each: (-scores[_symbol(each)], -len(neighbours[_symbol(each)])))

    def _mentioned(self, prompt: str) -> dict[Symbol, float]:
        """A rare word weighs more than a common one, and a whole name more than a part of it."""

        def stems(text: str) -> set[str]:
            return {re.sub(r"(?<=...)(?:ing|ed|es|e|s)$", "", word) for word in words_of(text) if len(word) > 2}

        names = {
            (path, own): own[-1] if own else path.rpartition("/")[2].partition(".")[0] for path, own in self._symbols
        }
        counts = Counter(stem for name in names.values() for stem in stems(name))
        asked, whole = stems(prompt), set(re.findall(r"[\w$]+", prompt))
        weights = {}
        for symbol, name in names.items():
            if shared := sorted(stems(name) & asked):
                rarity = sum(math.log(1 + len(names) / counts[stem]) for stem in shared)
                weights[symbol] = rarity * len(shared) / len(stems(name)) * (2 if name in whole else 1)
        return weights
