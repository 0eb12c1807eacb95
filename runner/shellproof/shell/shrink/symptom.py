"""What it means for two programs to fail in the same way."""

from dataclasses import dataclass

from shellproof.files.types import tag_of
from shellproof.shell.fixtures.fixture import Fixture
from shellproof.shell.verdicts.result import CheckResult, Judgement


@dataclass(frozen=True)
class Symptom:
    # The kind of check that fails, and the id of its cause.
    check: str
    cause: str | None
    by_design: bool

    @classmethod
    def of(cls, failure: CheckResult, fixture: Fixture) -> "Symptom":
        kind = next((tag_of(check) for check in fixture.checks if check.id == failure.id), failure.id)
        return cls(kind, failure.cause.id if failure.cause else None, failure.by_design)

    def failure_in(self, judgement: Judgement, fixture: Fixture) -> CheckResult | None:
        failures = judgement.failures if judgement.verdict == "fail" else ()
        return next((each for each in failures if Symptom.of(each, fixture) == self), None)
