"""The steps of a bug report, in words and with plain commands, for a reader who has no shellproof."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass

import msgspec

from shellproof.files.escape import md_code
from shellproof.files.types import tag_of
from shellproof.shell.evidence import Evidence
from shellproof.shell.history import Asked, Skipped
from shellproof.shell.script.commands import PlainCommands
from shellproof.shell.script.render import Script
from shellproof.shell.script.scenario import Scenario, scenario_of
from shellproof.shell.script.source import NoScript
from shellproof.shell.steps import base as steps
from shellproof.shell.verdicts.result import Bundle


@dataclass(frozen=True)
class Instruction:
    # Markdown, in which any text from the bundle is escaped already.
    words: str
    # A command or a file's content, to show below the words.
    block: str | None = None


def instructions(bundle: Bundle, script: Script | None) -> list[Instruction]:
    """What the script does or, where there is none, what led up to the first failure. For a pass, every step."""
    evidence = Evidence(bundle.fixture, bundle.manifest.setup, bundle.history)
    failures = bundle.result.failures
    scenario = script.scenario if script else scenario_of(evidence, failures[0]) if failures else None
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
    match step:
        case steps.LaunchStep():
            yield Instruction(f"Start the harness {' and '.join(_launch_options(step, plain)) or 'as usual'}.")
        case steps.Run():
            given = next((each.timeout for each in evidence.all(Asked, step.id)), None)
            timeout = scenario.timeout_of(step) if scenario else given
            how = f" with a timeout of {timeout:g} s" if timeout else ""
            how = " with its own default timeout" if isinstance(step.timeout, str) else how
            how += f", {step.repeat} times" * (step.repeat > 1) + ", and don't wait for the answer" * (not step.wait)
            yield Instruction(f"Have it run this{how}:", _command(step, evidence, plain))
            if scenario and scenario.was_stopped(step):
                yield Instruction("When it says that the command still runs, have it stop the command.")
        case steps.Start():
            yield Instruction("Have it start this as a background job:", _command(step, evidence, plain))
        case steps.Poll() | steps.Stop():
            jobs = [each.id for each in evidence.steps.values() if isinstance(each, steps.Start)]
            job = "the job" if len(jobs) == 1 else f"job number {jobs.index(step.job) + 1}"
            yield Instruction(f"Have it stop {job}." if isinstance(step, steps.Stop) else f"Ask it about {job}.")
        case steps.Wait():
            yield Instruction("Wait for the answer.")
        case steps.Cancel():
            yield Instruction("Cancel the command.")
        case steps.Exit():
            yield Instruction("Let the harness exit normally.")
        case steps.Signal(close_terminal=True):
            yield Instruction("Close the harness's terminal.")
        case steps.Signal():
            yield Instruction(f"Send SIG{step.signal} to the harness.")
        case steps.Look() if step.alive or step.listening:
            yield Instruction(f"Wait until the {'server listens' if step.listening else 'command runs'}.")
        case steps.Look():
            yield Instruction("Wait a few seconds, and look at the processes and the open ports.")
        case steps.Fetch():
            yield Instruction(f"Connect to port {evidence.ports.get(step.port, 0)}.")
        case steps.Touch() | steps.ReadFile():
            verb = "Create" if isinstance(step, steps.Touch) else "Look for"
            yield Instruction(f"{verb} the file {md_code(plain.text(step.path))}.")
        case steps.Type():
            yield Instruction(f"Type {md_code(plain.text(step.text))} into the harness's terminal.")
        case _:
            yield Instruction(f"Do the step {md_code(tag_of(step))} of the fixture.")


def _command(step: steps.CommandStep, evidence: Evidence, plain: PlainCommands) -> str:
    try:
        return step.command if step.literal else plain.command(step.command).replace("{{WORK}}", evidence.workdir)
    except NoScript:
        return next((each.command for each in evidence.all(Asked, step.id) if each.command), step.command)


def _launch_options(step: steps.LaunchStep, plain: PlainCommands) -> Iterator[str]:
    def variables(values: dict[str, str]) -> str:
        return md_code(shlex.join(f"{name}={plain.text(value)}" for name, value in values.items()) or "(empty)")

    # Going by the keys that are set means that an option which is added later can't be left out.
    for key, value in msgspec.to_builtins(step).items():
        match key:
            case "do" | "id" | "needs":
                pass
            case "cwd":
                yield f"with a working directory that {'follows' if value == 'sticky' else 'does not follow'} `cd`"
            case "env":
                yield f"with {variables(value)} as the whole environment of its commands"
            case "harness_env":
                yield f"with {variables(value)} in its own environment"
            case "path_first":
                yield f"with the folder {md_code(value)} first on its `PATH`"
            case "pty":
                yield "with a pseudo-terminal for its commands"
            case "terminal":
                yield "in a terminal"
            case "live":
                yield "with live output on" + ", and a callback that raises" * (value == "faulty")
            case _:
                yield f"with {md_code(key)} set to {md_code(plain.text(str(value)))}"
