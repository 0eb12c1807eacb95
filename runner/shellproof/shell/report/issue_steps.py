"""The steps of a bug report, in words and with plain commands, for a reader who has no shellproof."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from shellproof.files.escape import md_code, shorten, visible
from shellproof.shell import steps
from shellproof.shell.evidence import Evidence
from shellproof.shell.fixtures.fixture import Fixture
from shellproof.shell.history import Asked, Skipped
from shellproof.shell.script.render import Script
from shellproof.shell.script.scenario import Scenario, scenario_of
from shellproof.shell.script_parts.commands import PlainCommands
from shellproof.shell.script_parts.source import NoScript
from shellproof.shell.steps.base import Telling
from shellproof.shell.verdicts.result import Bundle, CheckResult


@dataclass(frozen=True)
class Instruction:
    # Markdown, in which any text from the bundle is escaped already.
    words: str
    # A command or a file's content, to show below the words.
    block: str | None = None

    def shortened(self, length: int) -> "Instruction":
        return Instruction(self.words, self.block and shorten(self.block, length))

    def clipped(self, lines: int, width: int) -> "Instruction":
        rows = visible(self.block or "").rstrip("\n").split("\n")
        kept = "\n".join(row[:width] for row in rows[:lines])
        return self if kept == "\n".join(rows) else Instruction(self.words, f"{kept} …")


def instructions(bundle: Bundle, script: Script | None) -> list[Instruction]:
    """What the script does or, where there is none, what led up to the first failure. For a pass, every step."""
    evidence = bundle.evidence()
    failures = bundle.result.failures
    scenario = script.scenario if script else scenario_of(bundle, failures[0]) if failures else None
    plain = script.plain if script else PlainCommands(evidence.ports, scenario.open_gates if scenario else ())
    skipped = {each.step for each in evidence.all(Skipped)}
    todo = (
        (scenario.launch, *scenario.todo) if scenario else [s for s in evidence.steps.values() if s.id not in skipped]
    )
    files = [
        Instruction(f"Create the {'executable ' * content.startswith('#!')}file {md_code(name)}:", content)
        for name, content in bundle.fixture.files.items()
    ]
    return files + [each for step in todo for each in _of_step(step, evidence, plain, scenario)]


def abridged(every: Sequence[Instruction], count: int, lines: int, width: int) -> list[Instruction]:
    """The last steps, which lead up to the failure. The last command is always among them."""
    places = list(range(len(every)))[-count:]
    command = max((place for place, each in enumerate(every) if each.block is not None), default=None)
    if command is not None and command not in places:
        places[0] = command
    return [every[place].clipped(lines, width) for place in places]


def with_commands(result: CheckResult, fixture: Fixture, script: Script | None) -> CheckResult:
    """The check's words, with each workload named by the plain command that stands for it in the steps."""
    check = next((each for each in fixture.checks if each.id == result.id), None)
    lines = {}
    for name in getattr(check, "workloads", ()):
        with contextlib.suppress(NoScript):
            lines[name] = f"`{script.plain.line_of(name)}`" if script else name

    def named(pattern: str, text: str) -> str:
        return re.sub(pattern, lambda found: lines.get(found[0], found[0]), text)

    expected, detail = named(r"[\w-]+(?=[,:] )", result.expected), named(r"[\w-]+(?= \(pid )", result.detail)
    return replace(result, expected=expected, detail=detail)


def _of_step(
    step: steps.Step, evidence: Evidence, plain: PlainCommands, scenario: Scenario | None
) -> Iterator[Instruction]:
    given = next((each.timeout for each in evidence.all(Asked, step.id)), None)
    jobs = [each.id for each in evidence.steps.values() if isinstance(each, steps.Start)]
    words = step.instruction(
        Telling(plain.text, evidence.ports, jobs, scenario.timeout_of(step) if scenario else given)
    )
    yield Instruction(words, _command(step, evidence, plain) if isinstance(step, steps.CommandStep) else None)
    if scenario and scenario.was_stopped(step):
        yield Instruction("When it says that the command still runs, have it stop the command.")


def _command(step: steps.CommandStep, evidence: Evidence, plain: PlainCommands) -> str:
    try:
        return step.command if step.literal else plain.command(step.command).replace("{{WORK}}", evidence.workdir)
    except NoScript:
        return next((each.command for each in evidence.all(Asked, step.id) if each.command), step.command)
