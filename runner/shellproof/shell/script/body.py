"""Writes a script's function `scenario`: the steps, and then the lines that say whether the bug shows."""

import math
import re
from collections.abc import Sequence

from shellproof.sandbox.profile import NO_PROFILE
from shellproof.shell import steps
from shellproof.shell.checks.base import ANSWERED
from shellproof.shell.fixtures.fixture import Fixture
from shellproof.shell.history import Answered, Asked, Launched
from shellproof.shell.script.scenario import Scenario
from shellproof.shell.script_parts.commands import PlainCommands
from shellproof.shell.script_parts.source import NoScript, string
from shellproof.shell.script_parts.writer import Ending, ScriptWriter
from shellproof.shell.steps.order import group_sizes

_DIED = "the process that holds the harness"


def writer_for(scenario: Scenario, fixture: Fixture, plain: PlainCommands) -> ScriptWriter:
    evidence, profile = scenario.evidence, fixture.profile or NO_PROFILE
    timeouts = {step.id: timeout for step in scenario.todo if (timeout := scenario.timeout_of(step))}
    texts = {"files": fixture.files, "home": profile.home, "harness_env": profile.env}
    setup: dict[str, object] = {key: plain.texts(each) for key, each in texts.items() if each}
    if profile.shell:
        setup["harness_env"] = {"SHELL": f"/bin/{profile.shell}"} | plain.texts(profile.env)
        setup["home"] = ({".zshrc": ""} if profile.shell == "zsh" else {}) | plain.texts(profile.home)
    if fixture.workspace:
        setup["project"] = "{{PROJECT}}"
    if timeouts:
        setup["timeout"] = min(timeouts.values())
    return ScriptWriter(
        plain=plain,
        capabilities=evidence.capabilities,
        ports=evidence.ports,
        workdir=evidence.workdir,
        asked=evidence.all(Asked),
        judged=scenario.judged,
        numbers={step.id: number for number, step in enumerate(scenario.todo, 1)},
        timeouts=timeouts,
        together=group_sizes(scenario.todo),
        setup=setup,
    )


def body_of(scenario: Scenario, write: ScriptWriter) -> tuple[list[str], Ending]:
    """The function's statements, and the ending that they use. Raises NoScript for a part that can't be written."""
    todo = (scenario.launch, *scenario.todo)
    # The steps come first, because translating a command is what gives its workloads their command lines.
    parts = [step.script(write) for step in todo]
    if scenario.check:
        is_asked = isinstance(scenario.evidence.steps[scenario.check.step], ANSWERED)
        if is_asked and not scenario.evidence.last_word(scenario.check.step):
            raise NoScript(f"step {scenario.check.step} got no answer that a script could judge")
        ending = scenario.check.script(write, scenario.evidence)
        expected = ending.expected or write.plain.text(scenario.check.expectation(write.capabilities))
    else:
        limit = _limit_for(scenario, scenario.breakdown)
        ending, expected = Ending("False", '"the answer came"'), f"an answer within {limit} s, and no crash"
        parts[-1] = [f"with answer_within({limit}, expected={string(expected)}):", *indented(parts[-1])]
        if name := _fatal_signal(scenario.breakdown):
            parts[0].append(f"must_not_get(signal.{name}, expected={string(expected)})")
    parts = [[*ending.before.get(step.id, ()), *lines] for step, lines in zip(todo, parts, strict=True)]
    end = next((n for n, step in enumerate(todo) if isinstance(step, steps.Exit | steps.Signal)), None)
    if end and any(each.worker == each.harness for each in scenario.evidence.all(Launched)):
        if not scenario.check or "harness." in "".join(ending.lines) or any(s.id in write.judged for s in todo[:end]):
            raise NoScript("a script can't judge a library's answers and its exit in one run")
        parts = [_in_application(todo[: end + 1], parts[: end + 1]), *parts[end + 1 :]]
    arguments = [f"expected={string(expected)},", f"actual={ending.actual},", f"bug={ending.bug},"]
    return [*_joined(parts), *ending.lines, "conclude(", *indented(arguments), ")"], ending


def indented(lines: Sequence[str]) -> list[str]:
    return [f"    {each}" for line in lines for each in line.split("\n")]


def _joined(parts: Sequence[list[str]]) -> list[str]:
    return [line for lines in parts for line in lines]


def _limit_for(scenario: Scenario, answer: Answered | None) -> int:
    """The seconds that a script gives the step at which the harness hung or crashed."""
    step = next((each for each in (scenario.launch, *scenario.todo) if answer and each.id == answer.step), None)
    if answer is None or step is None or isinstance(step, steps.Signal):
        raise NoScript("the harness broke down at a moment that a script doesn't repeat")
    if isinstance(step, steps.Run) and (answer.action != "run" or step.repeat > 1):
        raise NoScript(f"the harness {answer.outcome} at a `{answer.action}` that a script doesn't repeat")
    if step is scenario.launch and answer.outcome == "crashed":
        raise NoScript("the harness crashed at its start, and a script can't tell that from a fault of its own")
    if answer.outcome == "crashed" and answer.raw.startswith(_DIED) and not _fatal_signal(answer):
        raise NoScript("the harness's process died, and a script can't tell that from a fault of its own")
    return math.ceil(scenario.evidence.asked(answer).limit + (scenario.timeout_of(step) is not None))


def _fatal_signal(answer: Answered | None) -> str | None:
    """The signal that killed the process that held the harness, if it is one that a script can catch."""
    killed = answer and re.match(f"{_DIED} was killed by (SIG(?:TERM|INT|HUP))$", answer.raw)
    return killed[1] if killed else None


def _in_application(todo: Sequence[steps.Step], parts: Sequence[list[str]]) -> list[str]:
    """A library ends with the process that holds it. So that we can look afterwards, a child plays the application."""
    last, fork = todo[-1], "if (application := os.fork()) == 0:"
    if isinstance(last, steps.Signal):
        if not isinstance(todo[-2], steps.Look):
            raise NoScript("a script can't tell when to signal the application, as no `look` comes before the signal")
        inside = [*_joined(parts[:-2]), "time.sleep(600)"]
        return [fork, *indented(inside), *parts[-2], f"os.kill(application, signal.SIG{last.signal})"]
    pending = {step.id for step in todo if isinstance(step, steps.Run) and not step.wait}
    if pending - {step.run for step in todo if isinstance(step, steps.Wait)}:
        raise NoScript("a script can't end a library while one of its calls is under way")
    return [fork, *indented([*_joined(parts), "sys.exit()"]), "assert os.waitpid(application, 0)[1] == 0"]
