"""What a run found, what it ran on, and the bundle that holds both."""

from collections.abc import Iterable

from msgspec import Struct

from shellproof.adapters.causes import Cause, UserSymptom
from shellproof.files.types import SandboxKind, Verdict
from shellproof.sandbox.processes import Listener, Process
from shellproof.shell.checks import RESPONSIVE
from shellproof.shell.evidence import Evidence, Sides
from shellproof.shell.fixtures.fixture import Fixture
from shellproof.shell.history import Event
from shellproof.shell.setup import Setup

BUNDLE_FORMAT = 1
NOTHING_JUDGED = "Nothing was judged: every fixture is unsupported."


class CheckResult(Struct, frozen=True, kw_only=True):
    id: str
    verdict: Verdict
    detail: str
    expected: str = ""
    # False when the harness hung or crashed before the check's step.
    reached: bool = True
    # The rest is only for a failure. `why` and `source` are the adapter's, for one that is by design.
    cause: Cause | None = None
    symptom: UserSymptom | None = None
    by_design: bool = False
    why: str = ""
    source: str = ""
    # The plain shell's answer beside the harness's, where the two differ.
    sides: Sides | None = None


class Leftovers(Struct, frozen=True, kw_only=True):
    """The workload's processes and ports at one moment."""

    processes: tuple[Process, ...] = ()
    listeners: tuple[Listener, ...] = ()


class Judgement(Struct, frozen=True, kw_only=True):
    verdict: Verdict
    reason: str
    checks: tuple[CheckResult, ...] = ()
    # None where the host never got to look, which is not the same as seeing nothing.
    after_steps: Leftovers | None = None
    after_exit: Leftovers | None = None
    lab_clean: bool = True
    lab_cleanup: str = ""
    # The machine or the link to the engine was too slow or stood still, so another attempt may give a verdict.
    inconclusive: bool = False

    @property
    def failures(self) -> list[CheckResult]:
        """The checks that were reached and failed, with those that are by design last."""
        failed = (check for check in self.checks if check.verdict == "fail" and check.reached)
        return sorted(failed, key=lambda check: check.by_design)

    @property
    def by_design(self) -> bool:
        """Whether this is a `fail` in which every failed check is a documented choice."""
        return self.verdict == "fail" and bool(self.failures) and self.failures[0].by_design

    @property
    def unjudged(self) -> list[CheckResult]:
        """The checks that a `pass` says nothing about, because the adapter's declaration rules them out."""
        return [check for check in self.checks if check.verdict == "unsupported" and self.verdict == "pass"]

    @property
    def unjudged_words(self) -> str:
        """Empty for anything but a pass in part. The check that every fixture has unasked isn't counted."""
        if not self.unjudged:
            return ""
        reasons = "; ".join(dict.fromkeys(check.detail for check in self.unjudged))
        return f"{len(self.unjudged)} of {sum(check.id != RESPONSIVE for check in self.checks)} checks: {reasons}"

    @property
    def causes(self) -> list[Cause]:
        """One for each kind of cause among the failures."""
        first: dict[str, Cause] = {}
        for check in self.failures:
            if check.cause:
                first.setdefault(check.cause.id, check.cause)
        return list(first.values())

    @property
    def choices(self) -> list[CheckResult]:
        """One failed check for each documented choice."""
        return list({check.why: check for check in self.failures if check.by_design}.values())


class Manifest(Struct, frozen=True, kw_only=True):
    format: int
    id: str
    created: str
    setup: Setup
    reproduce: str
    checksums: dict[str, str] = {}
    # The checksum of the manifest's own keys.
    seal: str = ""
    # The fixture named a private path, so its saved copy isn't quite the one that ran.
    fixture_redacted: bool = False


class Result(Judgement, frozen=True, kw_only=True):
    """One fixture on one adapter, once. `bundle` and `report` are paths, and are empty inside a bundle."""

    fixture: str
    level: str
    adapter: str
    version: str
    sandbox: SandboxKind
    seconds: float
    repeat: int = 1
    bundle: str = ""
    report: str = ""
    # The standalone script of a failure, where it is a file of its own because the report can't hold it.
    script: str = ""
    # It was taken from an earlier run, in which everything that bears on it was the same.
    reused: bool = False


class Bundle(Struct, frozen=True, kw_only=True):
    manifest: Manifest
    fixture: Fixture
    history: tuple[Event, ...]
    result: Result

    def evidence(self) -> Evidence:
        return self.fixture.evidence(self.manifest.setup, self.history)


def nothing_judged(results: Iterable[Result]) -> bool:
    """Whether no fixture was even tried. That must never pass for a run in which nothing failed."""
    return all(result.verdict == "unsupported" for result in results)


def exit_status(results: Iterable[Result]) -> int:
    """A run that judged nothing was asked for what the adapter can't do, which is bad usage."""
    verdicts = {result.verdict if result.lab_clean else "error" for result in results}
    return 3 if "error" in verdicts else 1 if "fail" in verdicts else 0 if "pass" in verdicts else 2
