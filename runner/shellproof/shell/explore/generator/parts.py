"""A part is a few steps that try one thing. Each kind of part is one function under `@part`."""

import itertools
import random
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from shellproof.adapters.capabilities import Capabilities, Need
from shellproof.shell.steps import LaunchStep, Look, Run, Step

T = TypeVar("T")
# A quick part never waits. A slow one waits for timeouts and for processes, so a program has only a few.
Pace = Literal["quick", "slow"]

WORDS = ("alpha", "bravo", "delta", "echo", "golf", "hotel", "kilo", "lima", "oscar", "tango")
# Each has a meaning to a shell, a format string, a pattern, a terminal or a protocol that a harness may use.
ODD_TEXTS = (
    "two words", "it's", 'say "so"', "back\\slash", "ends\\", "\\n", "\\\\", "$HOME", "${x}", "$(id)", "`id`",
    "$&", "$1", "a!b", "!!", "100%", "%s %d", "{}", "{0}", "{a,b}", "*", "?[a]", "~", "#hash", "a;b", "a&b",
    "a|b", "a>b", "<tag>", "&amp;", "(a)", "a=b", "-n", "--", "a\tb", "a  b", "café", "cafe\u0301", "日本語", "🚀",
    "a\u00a0b", "“curly”", "a\u2028b", "\ufeffa", "א", "null", "EOF", "sudo", "exit", "2>nul", "a\\ b", "\\u00e9",
)  # fmt: skip


class Draw:
    """The choices of one program, and the names that keep its parts apart."""

    def __init__(self, chooser: random.Random, capabilities: Capabilities, launch: LaunchStep) -> None:
        self.random, self.capabilities, self.launch = chooser, capabilities, launch
        self.kind = ""
        self._numbers = itertools.count(1)

    def one(self, choices: Sequence[T]) -> T:
        return self.random.choice(choices)

    def name(self) -> str:
        """A new name, for a step, a file or a workload."""
        return f"{self.kind}-{next(self._numbers)}"

    def word(self) -> str:
        """No two are alike, so output that strays into another answer shows."""
        return f"{self.one(WORDS)}{next(self._numbers)}"

    def odd(self) -> str:
        return self.one(ODD_TEXTS)

    def quoted(self) -> str:
        return shlex.quote(self.odd())

    def near(self, limits: Sequence[int]) -> int:
        return max(1, self.one(limits) + self.one((-1, 0, 1, 1, 7, 100)))

    def run(self, command: str, **options: Any) -> Run:
        return Run(id=self.name(), command=command, literal="{{nonce}}" not in command, **options)

    def runs(self, *commands: str) -> list[Step]:
        return [self.run(command) for command in commands]

    def look(self, **options: Any) -> Look:
        return Look(id=self.name(), **options)


@dataclass(frozen=True)
class PartKind:
    name: str
    make: Callable[[Draw], Sequence[Step]]
    pace: Pace
    weight: float
    needs: tuple[Need, ...]
    # The shipped fixtures that try the same. Where the baseline has one of them as failing, a finding is known.
    like: tuple[str, ...]


KINDS: dict[str, PartKind] = {}
Make = TypeVar("Make", bound=Callable[[Draw], Sequence[Step]])


def part(
    pace: Pace = "quick", weight: float = 1, needs: Sequence[Need] = (), like: Sequence[str] = ()
) -> Callable[[Make], Make]:
    """Registers a kind of part. It gives no steps where it doesn't apply."""

    def register(make: Make) -> Make:
        name = make.__name__.replace("_", "-")
        KINDS[name] = PartKind(name, make, pace, weight, tuple(needs), tuple(like))
        return make

    return register
