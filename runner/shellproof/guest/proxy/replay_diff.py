"""Matches a run's requests with a recording's, and says where they differ."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from shellproof.guest.scripted.server import WIRES

# What differs between any two runs: ids, dates, times of day and durations.
VOLATILE = (
    r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b",
    r"\b\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?",
    r"\b\d\d:\d\d:\d\d\b",
    r"\b\d+\.\d+ ?(?:ms|s|seconds)\b",
)
SHOWN_CHARACTERS = 100
_HIDDEN = re.compile(r"\[secret:\w+\]")


@dataclass(frozen=True)
class RequestSummary:
    """A request, reduced to what a replay compares."""

    # Method, path, and whether tools are offered. The last tells the main conversation from a request for a title.
    line: tuple[str, str, bool]
    parts: dict[str, str]


def summarize_request(method: str, path: str, body: bytes, volatile: Sequence[str] = ()) -> RequestSummary:
    """Reduces a request to what a replay compares. Text that matches a `volatile` pattern is ignored."""
    path = path.partition("?")[0]
    try:
        request = next(wire for end, wire in WIRES.items() if path.endswith(end)).parse(path, json.loads(body))
    except (StopIteration, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        parts, has_tools = {"the body": body.decode(errors="replace")}, False
    else:
        has_tools = bool(request.tools)
        parts = {
            "the model": str(request.model),
            "the tool result": "\n".join(result.text for result in request.results),
            "the message": "\n".join(request.remarks),
            "the list of tools": "\n".join(sorted(request.tools)),
        }
    for pattern in (*volatile, *VOLATILE):
        parts = {name: re.sub(pattern, "…", text) for name, text in parts.items()}
    return RequestSummary((method, path, has_tools), parts)


def difference(recorded: RequestSummary, asked: RequestSummary) -> str | None:
    """The first difference between two requests in words, or None."""
    for name in recorded.parts | asked.parts:
        if _fits(recorded.parts.get(name, ""), asked.parts.get(name, "")):
            continue
        lines = zip_longest(recorded.parts.get(name, "").split("\n"), asked.parts.get(name, "").split("\n"))
        for number, (then, now) in enumerate(lines, start=1):
            if then is None or now is None or not _fits(then, now):
                same = next((at for at, (a, b) in enumerate(zip_longest(then or "", now or "")) if a != b), 0)
                start = max(0, same - SHOWN_CHARACTERS // 2)
                return f"{name} differs at line {number}: recorded {_quote(then, start)}, now {_quote(now, start)}"
    return None


def _fits(recorded: str, asked: str) -> bool:
    """Any text may stand where a credential was taken out of the recording."""
    first, *others = _HIDDEN.split(recorded)
    if not others:
        return recorded == asked
    # An atomic group keeps the search from trying every way to place the parts.
    middle = "".join(f"(?>.*?{re.escape(part)})" for part in others[:-1])
    return re.fullmatch(f"{re.escape(first)}{middle}.*{re.escape(others[-1])}", asked, re.DOTALL) is not None


def _quote(line: str | None, start: int) -> str:
    return "nothing" if line is None else repr("…" * bool(start) + line[start : start + SHOWN_CHARACTERS])


class RecordedRequests:
    def __init__(self, requests: Sequence[RequestSummary]) -> None:
        self.unused = dict(enumerate(requests))

    def answer(self, asked: RequestSummary) -> tuple[int | None, str | None]:
        """The index of the recorded exchange that answers, if any, and how the request departs from it."""
        candidates = [index for index, recorded in self.unused.items() if recorded.line == asked.line]
        if not candidates:
            return None, f"the recording has no further {asked.line[0]} {asked.line[1]}"
        # The main conversation keeps its order; side requests may come in any.
        equal = (index for index in candidates if not asked.line[2] and not difference(self.unused[index], asked))
        index = next(equal, candidates[0])
        return index, difference(self.unused.pop(index), asked)
