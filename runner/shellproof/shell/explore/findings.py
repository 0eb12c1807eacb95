"""Takes the failures of generated programs, and makes one confirmed, shrunk finding of each fault."""

import dataclasses
import re
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from shellproof.adapters.causes import Cause
from shellproof.files.access import write_atomically
from shellproof.shell.explore.generator.programs import Part, Program
from shellproof.shell.explore.known import fault_name, fixture_name, is_known
from shellproof.shell.history import Event
from shellproof.shell.results.bundle import SUFFIX
from shellproof.shell.results.fixture_files import save_fixture
from shellproof.shell.run.job import Job
from shellproof.shell.run.runner import Runner
from shellproof.shell.script.from_bundle import script_or_reason
from shellproof.shell.script.render import Script
from shellproof.shell.shrink.shrinker import Shrinker, failing_step
from shellproof.shell.shrink.symptom import Symptom
from shellproof.shell.steps import CommandStep
from shellproof.shell.verdicts.baseline import Known
from shellproof.shell.verdicts.result import Bundle, CheckResult, Judgement

# The runs in fresh sandboxes from which a finding's rate comes.
RERUNS = 3


class Discovery(Struct, frozen=True, kw_only=True):
    """One fault. `fixture`, `bundle`, `report` and `script` are paths."""

    adapter: str
    version: str
    name: str
    check: str
    detail: str
    cause: Cause | None
    known: bool
    commands: tuple[str, ...]
    # It failed in `failures` of `runs` fresh sandboxes.
    failures: int
    runs: int
    # The number of the program that first showed it, and how many programs did.
    program: int
    seen: int = 1
    fixture: str
    bundle: str
    report: str
    # Empty where a script can't show it.
    script: str

    def remove_files(self) -> None:
        for path in filter(None, (self.fixture, self.bundle, self.report, self.script)):
            Path(path).unlink()


@dataclass(frozen=True)
class Suspect:
    """One failure of a hasty run."""

    program: Program
    failure: CheckResult
    history: Sequence[Event]
    symptom: Symptom
    part: Part
    # An earlier failure of its program may have brought it about.
    follows_another: bool

    @property
    def fault(self) -> str:
        return fault_name(self.symptom, self.part.kind)


def suspects_in(program: Program, judgement: Judgement, history: Sequence[Event]) -> list[Suspect]:
    """The first failure of each fault, in the order of the program."""
    fixture, found = program.fixture(), dict[str, Suspect]()
    order = {check.id: position for position, check in enumerate(judgement.checks)}
    failed_steps: set[str] = set()
    for failure in sorted(judgement.failures if judgement.verdict == "fail" else (), key=lambda each: order[each.id]):
        step = failing_step(failure, fixture, history)
        if step not in failed_steps:
            suspect = Suspect(
                program,
                failure,
                history,
                Symptom.of(failure, fixture),
                _part_at_fault(program, failure, step),
                bool(found),
            )
            found.setdefault(suspect.fault, suspect)
        failed_steps.add(step)
    return list(found.values())


def _part_at_fault(program: Program, failure: CheckResult, step: str) -> Part:
    """Files are compared only at the end. Each part names its own after itself, which tells whose they are."""
    if (
        failure.cause
        and failure.cause.id == "files-differ"
        and (name := re.search(r"[a-z][a-z-]*-\d+", failure.detail))
    ):
        for part in program.parts:
            if any(re.search(rf"{name[0]}\b", getattr(each, "command", "")) for each in part.steps):
                return part
    return program.part_of(step)


@dataclass(frozen=True)
class Examiner:
    """`job` stands for the harness, and gets each program in place of its fixture."""

    job: Job
    runner: Runner
    baseline: Known
    out: Path
    cancelled: threading.Event

    def examine(
        self, suspect: Suspect, seconds: float, is_new: Callable[[Sequence[str]], bool], may_be_general: bool
    ) -> Discovery | None:
        """None where it doesn't fail again, or is only the echo of a fault that has been found.

        `is_new` gets the kinds of part that the shrunk program still has. With `may_be_general`, the simplest
        commands are tried first.
        """
        program, known = suspect.program, is_known(suspect.symptom, suspect.part.kind, self.baseline)
        job = dataclasses.replace(self.job, fixture=program.fixture())
        shrinker = Shrinker(job, suspect.failure, suspect.history, seconds, self.cancelled, self.runner)
        if not (may_be_general and shrinker.try_simplest()) and not shrinker.try_instead(
            program.fixture([suspect.part])
        ):
            is_echo = suspect.follows_another and suspect.fault == suspect.part.kind
            if is_echo or not shrinker.fails_again():
                return None
        shrinker.shrink(with_text=not known)
        commands = [step for step in shrinker.best.steps if isinstance(step, CommandStep)]
        if suspect.fault == suspect.part.kind and not is_new([program.part_of(step.id).kind for step in commands]):
            return None
        name = fixture_name(suspect.fault)
        if (bundle := shrinker.confirm(self.out, lambda fixture: replace(fixture, name=name))) is None:
            return None
        return self._saved(suspect, bundle, known, 1 + shrinker.count_failures(RERUNS - 1))

    def _saved(self, suspect: Suspect, bundle: Bundle, known: bool, failures: int) -> Discovery:
        result, stem = bundle.result, bundle.result.bundle.removesuffix(SUFFIX)
        failure = suspect.symptom.failure_in(result, bundle.fixture)
        assert failure
        save_fixture(Path(f"{stem}.yaml"), bundle.fixture, bundle.fixture.name)
        script = script_or_reason(bundle, self.job.installed.adapter, [failure])
        if isinstance(script, Script):
            write_atomically(Path(f"{stem}.repro.py"), script.text.encode())
        return Discovery(
            adapter=result.adapter,
            version=result.version,
            name=suspect.fault,
            check=failure.id,
            detail=failure.detail,
            cause=failure.cause,
            known=known or failure.by_design,
            commands=tuple(step.command for step in bundle.fixture.steps if isinstance(step, CommandStep)),
            failures=failures,
            runs=RERUNS,
            program=suspect.program.number,
            fixture=f"{stem}.yaml",
            bundle=result.bundle,
            report=result.report,
            script=f"{stem}.repro.py" if isinstance(script, Script) else "",
        )


def same_program(first: Discovery, second: Discovery) -> bool:
    """Shrinking brings the programs of one fault together, whichever part showed it."""
    causes = [each.cause and each.cause.id for each in (first, second)]
    return first.commands == second.commands and causes[0] == causes[1]
