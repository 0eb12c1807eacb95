"""Finds out `settings.tool`: proposes the calls, makes them, and learns the forms of their answers."""

import re
from collections.abc import Mapping

from shellproof.errors import LabError
from shellproof.guest.described.answers import read_answer
from shellproof.shell.discover.forms import PRINTS, STATUS, STDOUT, WARNS, Sample, learn_forms, literal
from shellproof.shell.discover.proposal import propose_job_calls, propose_tool
from shellproof.shell.discover.trials import Experiment, Json, Seen, TrialRecord, TriedHarness, look, run
from shellproof.shell.history import Asked

# Forms that pass any answer on whole. The lab reads nothing into `stopped`.
UNREAD = [
    {"outcome": "stopped", "is_error": True, "failed": True, "pattern": "(?P<output>.*)"},
    {"outcome": "stopped", "pattern": "(?P<output>.*)"},
]
FAILS = f"(exit {STATUS})"
# Each command with its status.
ENDINGS = {
    f"{PRINTS}; {FAILS}": STATUS,
    PRINTS: 0,
    f"{PRINTS}; {WARNS}; {FAILS}": STATUS,
    f"{PRINTS}; {WARNS}": 0,
    f"{WARNS}; {FAILS}": STATUS,
    WARNS: 0,
    FAILS: STATUS,
    "true": 0,
}
HOLDS = "{{hold}} waiter-{{nonce}}"
JOB_ID = r"(?i)(?:{name})\W{{1,4}}(?:id\W{{1,4}})?([\w-]*\d[\w-]*|\w+[-_]\w{{6,}})"
GOES_ON = r"(?i)background|still running|is running|running with"


def offered_tools(subject: TriedHarness) -> Json:
    """The `schemas` of the harness's tools, and an agent's `wire`. Raises LabError if it doesn't start."""
    unknown = subject.with_settings(shell_tool="", tool={"answers": UNREAD}, warm_up=False)
    (trial,) = unknown.perform(Experiment("tools", [{"do": "launch", "id": "launch"}]))
    if not trial.started:
        raise LabError(trial.problem)
    return trial.offer


def learn_tool(subject: TriedHarness, offer: Json) -> dict[str, Seen]:
    """The settings for running commands, by their dotted keys. Raises LabError if no tool runs one."""
    schemas, named = offer["schemas"], subject.settings.get("shell_tool", "")
    if not (found := propose_tool({named: schemas[named]} if named in schemas else schemas)):
        raise LabError(f"None of the harness's tools takes a command. It offers: {', '.join(schemas) or 'none'}.")
    if "wire" in offer:
        found = {"wire": Seen(offer["wire"], "the format of its requests to the model")} | found
    tool = {key.removeprefix("tool."): each.value for key, each in found.items() if key.startswith("tool.")}
    subject = subject.with_settings(shell_tool=found["shell_tool"].value, tool=tool | {"answers": UNREAD})
    steps = [run(f"ends-{index}", command) for index, command in enumerate(ENDINGS)]
    steps += [run("long", f"seq 1 300000; {FAILS}", within=30), run("killed", f"{PRINTS}; kill -9 $$")]
    experiments = [Experiment("answers", steps)]
    if "timeout" in tool:
        experiments.append(_late_answers())
    ended, *late = subject.perform(*experiments)
    samples = _samples(ended, {f"ends-{index}": ("exited", code) for index, code in enumerate(ENDINGS.values())})
    if not any(sample.marks for sample in samples):
        said = ended.problem or (repr(samples[0].text[:1000]) if samples else "no answer")
        raise LabError(f"The tool `{found['shell_tool'].value}` ran no command. The harness said: {said}")
    samples += _samples(ended, {"killed": ("exited", None)})
    for trial in late:
        samples += _late_samples(trial, propose_job_calls(schemas, found["shell_tool"].value).get("poll", {}))
    samples += _long_sample(ended.output("long"), samples)
    found |= _around_the_output(samples, ended.output("long"))
    tool = {key.removeprefix("tool."): each.value for key, each in found.items()}
    evidence = f"they read its answers to {len(samples)} commands"
    return found | {"tool.answers": Seen(learn_forms(samples, tool), evidence)}


def _long_sample(text: str, others: list[Sample]) -> list[Sample]:
    """The answer to long output, if its notices keep the other samples' forms from reading it."""
    result = read_answer(learn_forms(others, {}), {}, text)
    tells_codes = any(str(STATUS) in sample.text.replace(sample.command, "") for sample in others)
    if result and (result.exit_code == STATUS or not tells_codes):
        return []
    # What the harness says between the first number and the last counts as output.
    shortened = re.sub(r"(?s)(?<!\d)(1\n2\n3\n|29\d{4}\n).*\d{4}\n\d+", STDOUT, text)
    return [Sample(f"seq 1 300000; {FAILS}", shortened, "exited", STATUS)] if shortened != text else []


def _late_answers() -> Experiment:
    commands = {"late": f"{PRINTS}; {HOLDS}", "late-both": f"{PRINTS}; {WARNS}; {HOLDS}", "late-silent": HOLDS}
    # The rest of a pipeline may hold the output open, which some harnesses remark on.
    commands["late-pipe"] = f"{PRINTS}; {HOLDS} | cat"
    first, *others = (run(name, command, timeout=2, spawns=["waiter"], within=40) for name, command in commands.items())
    return Experiment("late-answers", [first, look("after", gone=["waiter"], within=3), *others])


def _late_samples(trial: TrialRecord, poll: Json) -> list[Sample]:
    """A command that goes on is a job only if the answer says so. Otherwise the timeout has failed to kill it."""
    text = trial.output("late")
    is_job = trial.alive("after", "waiter") and re.search(GOES_ON, text) and _job_in(text, poll)
    outcome = "still-running" if is_job else "timed-out"
    return _samples(trial, dict.fromkeys(("late", "late-both", "late-silent", "late-pipe"), (outcome, None)), poll)


def _around_the_output(samples: list[Sample], long_answer: str) -> dict[str, Seen]:
    found = {}
    forms = learn_forms([sample for sample in samples if sample.marks], {})
    for silent in (sample for sample in samples if sample.command == "true"):
        if (result := read_answer(forms, {}, silent.text, silent.is_error)) and result.output.strip():
            found["tool.no_output"] = Seen(result.output, "it says this in place of the output of `true`")
    if saved := re.search(r"((?:[A-Za-z_]+[^\w\n/]{1,4}){1,3})/[\w.-]+/[\w./-]*\w", long_answer):
        pattern = literal(saved[1]) + r"(/[\w./-]*\w)"
        found["tool.file"] = Seen(pattern, "it names a file in its answer to a command with 2 MB of output")
    return found


def learn_jobs(subject: TriedHarness, schemas: Mapping[str, Json]) -> dict[str, Seen]:
    """The calls about jobs that work, as `tool.start`, `tool.poll` and `tool.stop`."""
    tool = subject.settings["tool"]
    calls = propose_job_calls(schemas, subject.settings["shell_tool"])
    yields = any(form["outcome"] == "still-running" for form in tool["answers"])
    if yields and "timeout" in tool:
        # A job is then a command that the caller hardly waits for.
        calls.setdefault("start", {"arguments": {tool["timeout"]: 250 if tool.get("milliseconds") else 1}})
    if not {"start", "poll"} <= calls.keys():
        return {}
    unread = {kind: call | {"answers": UNREAD} for kind, call in calls.items()}
    assumed = {"background": True, "stop": "stop" in calls}
    starts = [_start("loud", f"{PRINTS}; {HOLDS}"), _start("silent", HOLDS)]
    (trial,) = subject.with_settings(tool=tool | unread).perform(Experiment("job-start", starts, assumed))
    started = _samples(trial, dict.fromkeys(("loud", "silent"), ("still-running", None)), calls["poll"])
    if not started or not all(sample.job for sample in started):
        return {}
    unread["start"] = calls["start"] = calls["start"] | {"answers": learn_forms(started, tool)}
    (trial,) = subject.with_settings(tool=tool | unread).perform(Experiment("job-calls", _job_steps(assumed), assumed))
    expected: dict[str, tuple[str, int | None]] = {"running": ("still-running", None), "failed": ("exited", STATUS)}
    expected |= {"succeeded": ("exited", 0), "quiet": ("still-running", None), "again": ("still-running", None)}
    forgotten = re.search(r"(?i)not found|no such|unknown|no active", trial.output("stopped"))
    expected |= {"stopped": ("refused" if forgotten else "stopped", None)}
    polls, stops = _samples(trial, expected), _samples(trial, {"stop": ("stopped", None)})
    found = {"tool.start": Seen(calls["start"], "the tool's schema has this, and the answer names a job")}
    for kind, samples in (("poll", polls), ("stop", stops)):
        if samples:
            call = calls[kind] | {"answers": learn_forms(samples, tool)}
            found[f"tool.{kind}"] = Seen(call, f"the forms read {len(samples)} of this call's answers")
    return found if "tool.poll" in found else {}


def _job_steps(assumed: Json) -> list[Json]:
    def poll(name: str, job: str) -> Json:
        return {"do": "poll", "id": name, "job": job}

    gate = "{{gate}} gate-{{nonce}}"
    steps = [
        _start("quiet-job", "{{hold}} quiet-{{nonce}}"),
        look("quiet-up", alive=["quiet"]),
        poll("quiet", "quiet-job"),
    ]
    for name, ending in (("failed", FAILS), ("succeeded", "true")):
        steps += [_start(f"{name}-job", f"{gate} {name}; {PRINTS}; {ending}"), look(f"{name}-up", alive=["gate"])]
        steps += [{"do": "touch", "id": f"{name}-go", "path": name}, look(f"{name}-down", gone=["gate"])]
        steps += [run(f"{name}-pause", "sleep 0.5"), poll(name, f"{name}-job")]
    steps += [_start("job", f"{gate} go; {PRINTS}; {HOLDS}"), {"do": "touch", "id": "go", "path": "go"}]
    steps += [look("up", alive=["waiter"]), run("pause", "sleep 0.5"), poll("running", "job"), poll("again", "job")]
    if assumed["stop"]:
        steps += [{"do": "stop", "id": "stop", "job": "job"}, look("down", gone=["waiter"]), poll("stopped", "job")]
    return steps


def _start(name: str, command: str) -> Json:
    return {"do": "start", "id": name, "command": command}


def _samples(
    trial: TrialRecord, expected: Mapping[str, tuple[str, int | None]], poll: Json | None = None
) -> list[Sample]:
    """The answers to these steps, each with its outcome and status. With `poll`, a job's id is sought in them."""
    commands = {event.step: event.command for event in trial.history if isinstance(event, Asked) and event.command}
    samples = []
    for step, (outcome, code) in expected.items():
        if (answer := trial.answer(step)) and answer.outcome == "stopped":
            # An answer about a job may repeat the job's command.
            echoed = (each for each in sorted(commands.values(), key=len, reverse=True) if each in answer.output)
            command = commands.get(step) or next(echoed, "\0")
            job = (
                _job_in(answer.output.replace(command, ""), poll)
                if poll is not None and outcome == "still-running"
                else None
            )
            samples.append(Sample(command, answer.output, outcome, code, job, step == "killed", answer.failed))
    return samples


def _job_in(text: str, poll: Json) -> str | None:
    """A job's id, by the name of the argument that takes it if the text has that name."""
    names = [re.escape(key) for key, value in poll.get("arguments", {}).items() if value == "{job}"]
    found = (re.search(JOB_ID.format(name=name), text) for name in (*names, r"\bid|_id", "session|task|job|shell|pid"))
    return next((each[1] for each in found if each), None)
