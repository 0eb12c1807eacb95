"""What a kill at the container's memory limit does to a verdict. The limit is the lab's, and no harness's fault."""

from msgspec.structs import replace

from shellproof.files.types import Verdict
from shellproof.shell import checks
from shellproof.shell.evidence import Evidence, NotReached
from shellproof.shell.fixtures.fixture import Fixture
from shellproof.shell.history import OutOfMemory
from shellproof.shell.verdicts.result import CheckResult


def allowing_for_memory_kills(
    verdict: Verdict, reason: str, results: list[CheckResult], fixture: Fixture, evidence: Evidence
) -> tuple[Verdict, str, list[CheckResult]]:
    """Names a kill in the reason, and takes back a verdict that the kill could have caused."""
    if (kill := next(iter(evidence.all(OutOfMemory)), None)) is None:
        return verdict, reason, results
    if verdict == "pass":
        stands = not any(check.about_absence for check in fixture.checks)
    else:
        stands = verdict == "error" or _broke_a_bound_first(kill, results, fixture, evidence)
    if stands:
        return verdict, f"{kill}; {reason}", results
    reason = f"{kill}, so there is no verdict; `limits.memory_mb` in adapter.yaml raises the limit"
    voided = [
        each if each.verdict == "unsupported" else replace(each, verdict="error", detail=str(kill), reached=True)
        for each in results
    ]
    return "error", reason, voided


def _broke_a_bound_first(kill: OutOfMemory, results: list[CheckResult], fixture: Fixture, evidence: Evidence) -> bool:
    """Whether the contract is about memory, and allows the harness less than the limit did."""
    failed = {each.id for each in results if each.verdict == "fail"}
    for check in fixture.checks:
        if isinstance(check, checks.MemoryBounded) and check.id in failed:
            try:
                before = evidence.snapshot(check.since).processes
            except NotReached:
                continue
            if max((each.peak_kb or 0 for each in before), default=0) // 1024 + check.megabytes < kill.limit_mb:
                return True
    return False
