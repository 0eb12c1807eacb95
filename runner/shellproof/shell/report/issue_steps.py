"""The steps of a bug report, in words and with plain commands, for a reader who has no shellproof."""

from collections.abc import Iterator
from dataclasses import dataclass

from shellproof.files.escape import md_code
from shellproof.shell import steps
from shellproof.shell.evidence import Evidence
from shellproof.shell.history import Asked, Skipped
from shellproof.shell.script.render import Script
from shellproof.shell.script.scenario import Scenario, scenario_of
from shellproof.shell.script_parts.commands import PlainCommands
from shellproof.shell.script_parts.source import NoScript
from shellproof.shell.steps.base import Telling
from shellproof.shell.verdicts.result import Bundle


@dataclass(frozen=True)
class Instruction:
    # Markdown, in which any text from the bundle is escaped already.
    words: str
    # A command or a file's content, to show below the words.
    block: str | None = None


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
