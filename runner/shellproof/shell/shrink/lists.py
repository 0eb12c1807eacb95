"""Finds a short sublist that still fails, by trying several at a time."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")
# The number of parts to begin with. They are tried side by side, so more than two cost no more time.
FIRST_PARTS = 4


def minimise(items: Sequence[T], first_failing: Callable[[Sequence[list[T]]], int | None]) -> list[T]:
    """Delta debugging. No single item can be left out of the result.

    `first_failing` gives the position of a candidate that still fails, or None.
    """
    kept, parts, tried_none = list(items), FIRST_PARTS, False
    while kept:
        parts = min(parts, len(kept))
        subsets: list[list[T]] = [[]] * (not tried_none) + (list(_parts(kept, parts)) if parts > 1 else [])
        candidates = subsets + (list(_complements(kept, parts)) if parts > 2 else [])
        tried_none = True
        if (found := first_failing(candidates)) is not None:
            kept, parts = candidates[found], FIRST_PARTS if found < len(subsets) else max(parts - 1, 2)
        elif parts < len(kept):
            parts *= 2
        else:
            break
    return kept


def _bounds(length: int, parts: int) -> Iterator[tuple[int, int]]:
    return ((length * part // parts, length * (part + 1) // parts) for part in range(parts))


def _parts(items: list[T], parts: int) -> Iterator[list[T]]:
    return (items[start:end] for start, end in _bounds(len(items), parts))


def _complements(items: list[T], parts: int) -> Iterator[list[T]]:
    return (items[:start] + items[end:] for start, end in _bounds(len(items), parts))
