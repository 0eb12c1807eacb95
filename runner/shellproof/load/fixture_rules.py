"""What a fixture must get right beyond its shape: references, placeholders, paths and markers."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath, PureWindowsPath

import msgspec

from shellproof.load.profiles import profile_problems
from shellproof.load.yaml_file import Where
from shellproof.model import checks, steps
from shellproof.model.base import tag_of
from shellproof.model.errors import suggestion
from shellproof.model.fixture import DEFAULT_LAUNCH, PLACEHOLDER, Fixture
from shellproof.resources import workload_names

Problem = tuple[Where, str]

_ANSWERED = (steps.Run, steps.Start, steps.Poll, steps.Stop)
_STEP_KINDS: dict[type[checks.BaseCheck], tuple[type[steps.BaseStep], ...]] = {
    checks.TimesOut: (steps.Run,),
    checks.OnTime: (steps.Run, steps.Stop),
    checks.InputEnds: (steps.Run,),
    checks.OutputWhole: (steps.Run,),
    checks.TtyAsDeclared: (steps.Run,),
    checks.Serves: (steps.Fetch,),
    checks.FileAbsent: (steps.ReadFile,),
    **dict.fromkeys((checks.Gone, checks.NoSurvivors, checks.Alive, checks.PortClosed), (steps.Look,)),
    **dict.fromkeys(
        (checks.NoZombies, checks.DescriptorsFlat, checks.ThreadsFlat, checks.MemoryBounded), (steps.Look,)
    ),
    **dict.fromkeys((checks.LiveStart, checks.LiveOutput, checks.LiveEnd), (steps.Run, steps.Start)),
}


def problems(fixture: Fixture) -> Iterator[Problem]:
    for name in fixture.files:
        yield from _outside_workdir(("files", name), name)
    for place, cause in profile_problems(fixture.profile) if fixture.profile else ():
        yield ("profile", *place), cause
    earlier: dict[str, steps.Step] = {} if fixture.all_steps is fixture.steps else {DEFAULT_LAUNCH.id: DEFAULT_LAUNCH}
    for index, step in enumerate(fixture.steps):
        yield from _step_problems(fixture, step, earlier, ("steps", index))
        earlier[step.id] = step
    collected = {step.run for step in fixture.steps if isinstance(step, steps.Wait)}
    used = {checks.RESPONSIVE}
    for index, check in enumerate(fixture.checks):
        where: Where = ("checks", index)
        if check.id in used:
            yield (*where, "id"), f"the check id {check.id!r} is taken"
        used.add(check.id)
        target = earlier.get(check.step)
        if isinstance(target, steps.Run) and not target.wait and target.id not in collected:
            yield (*where, "step"), f"step {target.id!r} has `wait: false`, and no `wait` step collects its result"
        yield from _check_problems(fixture, check, earlier, where)


def reasons_not_to_run(fixture: Fixture) -> Iterator[Problem]:
    """Faults in a file that loads. Earlier releases took such files, but a run of one could give a false pass."""
    known = {step.id: step for step in fixture.all_steps}
    for index, check in enumerate(fixture.checks):
        if not isinstance(check, checks.OutputHas | checks.OutputLacks):
            continue
        for step in (known[name] for name in (check.step, *getattr(check, "or_steps", ()))):
            # The answer to a `poll` or a `stop` may echo the command that started the job.
            command = known.get(steps.target_of(step), step)
            for key in ("text", "proof") if isinstance(check, checks.OutputLacks) else ("text",):
                yield from _marker_in_command(("checks", index, key), getattr(check, key), command)


def _step_problems(fixture: Fixture, step: steps.Step, earlier: dict[str, steps.Step], at: Where) -> Iterator[Problem]:
    if step.id in earlier:
        yield (*at, "id"), f"the step id {step.id!r} is taken"
    launch = next((each for each in reversed(earlier.values()) if isinstance(each, steps.LaunchStep)), DEFAULT_LAUNCH)
    if not (isinstance(step, steps.CommandStep) and step.literal):
        yield from _unknown_placeholders(fixture, step, at)
    match step:
        case steps.Run() if step.repeat > 1 and not step.wait:
            yield (*at, "repeat"), "`repeat` can't go with `wait: false`"
        case steps.Run() | steps.Start():
            if not step.command.strip() or "\0" in step.command:
                yield (*at, "command"), "a command can't be empty or hold a NUL character"
            for name in step.spawns if isinstance(step, steps.Run) else ():
                if name not in _tagged_in(step.command) + _tagged_in_setup(fixture):
                    yield (*at, "spawns"), f"the command has no argument {name}-{{{{nonce}}}}"
        case steps.Wait() | steps.Cancel():
            yield from _bad_reference((*at, "run"), step.run, earlier, (steps.Run,))
            if isinstance(run := earlier.get(step.run), steps.Run) and run.wait:
                yield (*at, "run"), f"step {step.run!r} needs `wait: false`"
        case steps.Poll() | steps.Stop():
            yield from _bad_reference((*at, "job"), step.job, earlier, (steps.Start,))
        case steps.Look():
            yield from _unknown_workloads(fixture, at, (*step.alive, *step.gone))
            yield from _unknown_ports(fixture, at, (*step.listening, *step.closed))
        case steps.Fetch():
            yield from _unknown_ports(fixture, (*at, "port"), (step.port,))
        case steps.Touch() | steps.ReadFile():
            yield from _outside_workdir((*at, "path"), step.path)
        case steps.LaunchStep() if step.path_first:
            yield from _outside_workdir((*at, "path_first"), step.path_first)
        case steps.Signal() if step.close_terminal and not (step.signal == "HUP" and launch.terminal):
            yield (*at, "close_terminal"), "`close_terminal` needs `signal: HUP` and a `launch` with `terminal: true`"
        case steps.Type() if not launch.terminal:
            yield at, "`type` needs a `launch` with `terminal: true` before it"


def _check_problems(
    fixture: Fixture, check: checks.Check, known: dict[str, steps.Step], at: Where
) -> Iterator[Problem]:
    yield from _unknown_placeholders(fixture, check, at)
    yield from _bad_reference((*at, "step"), check.step, known, _STEP_KINDS.get(type(check), _ANSWERED))
    step = known.get(check.step)
    match check:
        case checks.TimesOut() if isinstance(step, steps.Run) and step.timeout is None:
            yield (*at, "step"), f"step {check.step!r} sets no timeout"
        case checks.OnTime() if check.after:
            yield from _bad_reference((*at, "after"), check.after, known, (steps.Touch, steps.Cancel))
        case checks.OnTime() if isinstance(step, steps.Run) and not (step.timeout and step.spawns):
            yield (*at, "step"), f"step {check.step!r} needs `timeout` and `spawns`, or this check needs `after`"
        case checks.InputEnds() if check.proof:
            yield from _marker_in_command((*at, "proof"), check.proof, step)
        case checks.OutputHas():
            for other in check.or_steps:
                yield from _bad_reference((*at, "or_steps"), other, known, _ANSWERED)
            yield from _marker_in_command((*at, "text"), check.text, step)
        case checks.OutputLacks():
            yield from _marker_in_command((*at, "text"), check.text, step)
            yield from _marker_in_command((*at, "proof"), check.proof, step)
        case checks.LiveOutput():
            yield from _marker_in_command((*at, "text"), check.text, step)
            if check.before:
                yield from _bad_reference((*at, "before"), check.before, known, (steps.Touch, steps.Look))
        case checks.Gone() | checks.Alive():
            yield from _unknown_workloads(fixture, (*at, "workloads"), check.workloads)
        case checks.PortClosed():
            yield from _unknown_ports(fixture, (*at, "port"), (check.port,))
        case checks.NoZombies() | checks.DescriptorsFlat() | checks.ThreadsFlat() | checks.MemoryBounded():
            yield from _bad_reference((*at, "since"), check.since, known, (steps.Look,))


def _bad_reference(
    where: Where, name: str, known: dict[str, steps.Step], kinds: tuple[type[steps.BaseStep], ...]
) -> Iterator[Problem]:
    if name not in known:
        yield where, f"no earlier step has the id {name!r}.{suggestion(name, known)}"
    elif not isinstance(known[name], kinds):
        wanted = " or ".join(f"`{kind.__struct_config__.tag}`" for kind in kinds)
        yield where, f"step {name!r} is a `{tag_of(known[name])}`, and this needs {wanted}"


def _unknown_placeholders(fixture: Fixture, record: msgspec.Struct, at: Where) -> Iterator[Problem]:
    known = ["nonce", "workdir", "model-key", *workload_names(), *(f"port:{name}" for name in fixture.ports)]
    for key, value in msgspec.structs.asdict(record).items():
        for name in PLACEHOLDER.findall(" ".join(value.values()) if isinstance(value, dict) else str(value)):
            if name not in known:
                hint = suggestion(name, known) or " Set `literal: true` on a step to pass such text on as it is."
                yield (*at, key), f"unknown placeholder {{{{{name}}}}}.{hint}"


def _tagged_in(command: str) -> list[str]:
    return re.findall(r"([a-z0-9][a-z0-9_-]{0,63})-\{\{nonce\}\}", command)


def _tagged_in_setup(fixture: Fixture) -> list[str]:
    """Workloads that no command names: those of a hook, an MCP server, an rc file or a variable such as EDITOR."""
    launches = [step for step in fixture.steps if isinstance(step, steps.LaunchStep)]
    texts = [text for step in launches for text in (step.hook, step.mcp_server) if text]
    texts += [*fixture.profile.env.values(), *fixture.profile.home.values()] if fixture.profile else []
    return [name for text in texts if "-{{nonce}}" in text for name in _tagged_in(text)]


def _unknown_workloads(fixture: Fixture, where: Where, names: tuple[str, ...]) -> Iterator[Problem]:
    known = [name for step in fixture.steps if isinstance(step, steps.CommandStep) for name in _tagged_in(step.command)]
    known += _tagged_in_setup(fixture)
    for name in names:
        if name not in known:
            yield where, f"no command has the argument {name}-{{{{nonce}}}}.{suggestion(name, known)}"


def _unknown_ports(fixture: Fixture, where: Where, names: tuple[str, ...]) -> Iterator[Problem]:
    for name in names:
        if name not in fixture.ports:
            yield where, f"{name!r} isn't listed under `ports`.{suggestion(name, fixture.ports)}"


def _marker_in_command(where: Where, text: str, step: steps.Step | None) -> Iterator[Problem]:
    if isinstance(step, steps.CommandStep) and text in step.command:
        yield where, f"{text!r} stands in the command, which some harnesses echo; print it in two parts with printf"


def _outside_workdir(where: Where, path: str) -> Iterator[Problem]:
    parts = PureWindowsPath(path).parts
    if not parts or "\0" in path or ".." in parts or PureWindowsPath(path).anchor or PurePosixPath(path).is_absolute():
        yield where, f"{path!r} must be a path inside the working directory"
