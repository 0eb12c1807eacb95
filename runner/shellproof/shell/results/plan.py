"""What a run set out to do, so that a report can tell what is missing."""

import re

from msgspec import Struct

from shellproof.errors import InputError
from shellproof.shell.verdicts.result import Result

PLAN_FORMAT = 1
MAX_SHARDS = 1000

# Which share of how many, counted from 1.
Shard = tuple[int, int]


class Slot(Struct, frozen=True, order=True):
    """The place of one result in a run."""

    fixture: str
    adapter: str
    version: str
    repeat: int = 1

    def __str__(self) -> str:
        return f"{self.fixture} on {self.adapter} {self.version}" + f" (repeat {self.repeat})" * (self.repeat > 1)


class Plan(Struct, frozen=True, kw_only=True):
    """Every shard saves the whole plan, so one folder is enough to name a shard that never ran."""

    format: int
    shards: int
    slots: tuple[Slot, ...]


class Gaps(Struct, frozen=True, kw_only=True):
    """What is wrong with merged results, in words."""

    missing: tuple[str, ...] = ()
    doubled: tuple[str, ...] = ()


def slot_of(result: Result) -> Slot:
    return Slot(result.fixture, result.adapter, result.version, result.repeat)


def shard_of(position: int, shards: int) -> int:
    """Jobs are dealt out in turn, which spreads slow adapters and slow levels evenly."""
    return position % shards + 1


def parse_shard(text: str) -> Shard:
    parts = re.fullmatch(r"\s*(\d{1,4})\s*/\s*(\d{1,4})\s*", text)
    if not parts or not 1 <= int(parts[1]) <= int(parts[2]) <= MAX_SHARDS:
        raise InputError(f"{text!r} isn't a shard. Give I/N, such as 1/4, with I from 1 to N and N up to {MAX_SHARDS}.")
    return int(parts[1]), int(parts[2])
