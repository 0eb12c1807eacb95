"""The ways in which the lab makes a target wrong on purpose, and the helpers that do it as the tests run."""

from enum import Enum
from pathlib import Path


class Fault(Enum):
    """Each value completes the words "a wrong fix that"."""

    HIGH = "returns larger or longer results"
    LOW = "returns smaller or unrelated results"
    IDLE = "has no side effects"
    INVERTED = "inverts its conditions"


def helper_source(name: str, **values: str) -> str:
    """A file of `helpers/`, with each `@KEY@` filled in."""
    source = (Path(__file__).with_name("helpers") / name).read_text(encoding="utf-8")
    for key, value in values.items():
        source = source.replace(f"@{key}@", value)
    return source
