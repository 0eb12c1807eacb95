"""What reading a test file says about each test, helper and table in it. The same types serve every language."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

LITERAL = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|(?<![\w.])-?\d[\w.]*(?:-\d+)?""")
_TOKEN = re.compile(rf"{LITERAL.pattern}|[\w$]+|\S")
_VARIABLE = re.compile(rf"{LITERAL.pattern}|(?<![\w$.])[A-Za-z_$][\w$]*(?![\w$]|=[^=])")
# A variable may be defined from itself again and again, which would double its text each time.
_LONGEST_VALUE = 600


class Strength(IntEnum):
    """How much an assertion pins down."""

    # Only a shape, such as "not None", or nothing at all.
    SHAPE = 0
    # It runs only when a condition holds.
    CONDITIONAL = 1
    # A bound, a part, a length or a truth value.
    LOOSE = 2
    # A whole value, or the type of an exception.
    EXACT = 3
    # The type of an exception, and its message.
    DETAILED = 4


@dataclass(frozen=True)
class Claim:
    """One assertion."""

    # Without layout, and with each local variable replaced by its value, so that renaming one changes nothing.
    text: str
    strength: Strength
    line: int
    quote: str


@dataclass(frozen=True)
class Reading:
    path: str
    # The classes or `describe` blocks around it, outermost first.
    owners: tuple[str, ...]
    name: str
    # How many of its assertions could tell right behaviour from wrong.
    meaningful: int
    # The first of those; when there is none, the line that shows why.
    quote: str
    # It asserts on a mock where the code under test should be.
    mocked: bool = False
    # A table is a variable outside any function. Tests often take their inputs from one.
    kind: Literal["test", "helper", "table"] = "test"
    line: int = 0
    # Its code, without comments and layout.
    source: str = ""
    checks: tuple[Claim, ...] = ()
    # How many inputs its lists of parameters hold, and how many statements leave it early.
    rows: int = 0
    exits: int = 0
    # A regular expression for its name in a report, where that isn't its name in the source.
    title: str = ""


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(text)


def words(text: str) -> set[str]:
    """The names and literals in a piece of code."""
    return {token for token in tokens(text) if len(token) > 1 or token.isalnum()}


def inline(text: str, bindings: Iterable[tuple[str, str]]) -> str:
    """Replaces each variable with its latest value. `bindings` has the assignments that ran before, in order."""
    values: dict[str, str] = {}

    def expand(code: str) -> str:
        return _VARIABLE.sub(lambda found: values.get(found[0], found[0]), code)

    for name, value in bindings:
        values[name] = expanded if len(expanded := expand(value)) <= _LONGEST_VALUE else value
    return expand(text)
