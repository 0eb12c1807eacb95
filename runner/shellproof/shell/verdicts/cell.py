"""All the results of one fixture on one version of an adapter."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from shellproof.files.types import Verdict
from shellproof.shell.verdicts.result import Result

State = Literal["pass", "fail", "flaky", "unsupported", "error"]
# What reports show. They also tell a pass in part from a full one, and a documented choice from a bug.
Look = Literal["pass", "partial", "fail", "design", "flaky", "unsupported", "error"]
WORDS: dict[Look, str] = {
    "pass": "pass",
    "partial": "in part",
    "fail": "fail",
    "design": "by design",
    "flaky": "flaky",
    "unsupported": "unsupported",
    "error": "error",
}


@dataclass(frozen=True)
class Cell:
    fixture: str
    adapter: str
    version: str
    results: list[Result]
    # The checks that a baseline lists as flaky. They change how the cell is shown, and never its `state`.
    listed_flaky: frozenset[str] = frozenset()

    def __str__(self) -> str:
        return f"{self.fixture} on {self.adapter} {self.version}"

    def count(self, verdict: Verdict) -> int:
        return sum(result.verdict == verdict for result in self.results)

    @property
    def decided(self) -> list[Result]:
        """An error says nothing about a harness, so it counts toward no rate."""
        return [result for result in self.results if result.verdict in ("pass", "fail")]

    @property
    def state(self) -> State:
        if self.count("fail"):
            return "flaky" if self.count("pass") else "fail"
        return "pass" if self.count("pass") else "error" if self.count("error") else "unsupported"

    @property
    def by_design(self) -> bool:
        """Whether it fails, and every failure is a documented choice."""
        return self.count("fail") > 0 and all(each.by_design for each in self.results if each.verdict == "fail")

    @property
    def look(self) -> Look:
        if self.by_design:
            return "design"
        # A few runs that agree don't disprove flakiness, but a check that isn't listed fails for good.
        if self.decided and self.listed_flaky and self.failed_checks <= self.listed_flaky:
            return "flaky"
        return "partial" if self.state == "pass" and self.telling.unjudged else self.state

    @property
    def word(self) -> str:
        return WORDS[self.look]

    @property
    def rate(self) -> str:
        errors = self.count("error")
        parts = [f"{self.count('pass')} of {len(self.decided)} passed"] if self.decided else []
        parts += [f"{errors} error{'s' * (errors != 1)}"] * bool(errors)
        parts += ["flaky in the baseline"] * (self.look == "flaky" and self.state != "flaky")
        return ", ".join(parts) or "not run"

    @property
    def has_rate(self) -> bool:
        """Whether the rate says more than the word does."""
        return len(self.results) > 1 or self.look == "flaky"

    @property
    def telling(self) -> Result:
        """The result that best explains the state."""
        order = ("fail", "pass", "error", "unsupported")
        return min(self.results, key=lambda result: (order.index(result.verdict), result.by_design))

    @property
    def failed_checks(self) -> set[str]:
        return {check.id for result in self.decided for check in result.checks if check.verdict == "fail"}


def cells_of(results: Iterable[Result]) -> list[Cell]:
    grouped: dict[tuple[str, str, str], list[Result]] = {}
    for result in results:
        grouped.setdefault((result.fixture, result.adapter, result.version), []).append(result)
    return [Cell(*key, group) for key, group in grouped.items()]


def version_order(version: str) -> tuple[object, ...]:
    """A sort key for any registry's versions. What Python's scheme can't read goes by its numbers, as a pre-release."""
    from packaging.version import InvalidVersion, Version

    # On npm, 1.2.3-1 leads up to 1.2.3. A date has no number to raise, so there 2026.3.23-1 corrects 2026.3.23.
    if numbered := re.fullmatch(r"([0-9]{1,3}(?:\.[0-9]+){2})-([0-9]+)", version[:64]):
        return Version(numbered[1]), 0, (int(numbered[2]),)
    try:
        return Version(version[:64]), 1, ()
    except InvalidVersion:
        release = re.match(r"[0-9]+(\.[0-9]+)*", version[:64])
        numbers = tuple(map(int, re.findall("[0-9]+", version[:64])))
        return Version(release[0] if release else "0"), 0, numbers
