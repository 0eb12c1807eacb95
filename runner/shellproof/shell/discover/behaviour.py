"""The experiments that show a harness's capabilities.

A capability says what a harness offers, and fixtures judge how well. So where one is declared and the harness takes the
call, a bad result leaves the declaration as it is: a timeout that fails to kill is still `kill`.
"""

import math
import re
from collections.abc import Callable, Iterator

from shellproof.adapters.capabilities import Capabilities
from shellproof.errors import LabError
from shellproof.shell.discover.trials import Experiment, Seen, TrialRecord, TriedHarness, look, quoted, run
from shellproof.shell.history import LiveEvent

Findings = Iterator[tuple[str, Seen]]

HOLDS = "{{hold}} waiter-{{nonce}}"
TIMEOUT = 2
# A grace up to this long needs no declaring, and two measurements may differ by as much.
SHORT_GRACE = 2
STREAMS = """\
import os
print("terminals:", *(name for fd, name in enumerate(("stdin", "stdout", "stderr")) if os.isatty(fd)), ".")
print("merged:", os.path.samestat(os.fstat(1), os.fstat(2)))
"""
# It outlasts every polite signal, and keeps the seconds since the first one in a file.
STUBBORN = """\
import os, signal, time
told = []
for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
    signal.signal(number, lambda *_: told.append(time.monotonic()))
for _ in range(4000):
    if told:
        with open("lived.new", "w") as file:
            file.write(f"{time.monotonic() - told[0]:.1f}")
        os.replace("lived.new", "lived")
    time.sleep(0.05)
"""
# It says so if the other command runs at the same time.
MEETS = """\
import os, sys, time
open(sys.argv[1], "w").close()
for _ in range(160):
    if os.path.exists(sys.argv[2]):
        sys.exit(print("they", "met"))
    time.sleep(0.05)
"""
TICKS = 'import sys, time\nfor _ in range(int(sys.argv[1])):\n    print("tick", flush=True)\n    time.sleep(0.25)\n'


class CannotRead(LabError):
    """The adapter doesn't get through the plainest commands."""


def try_basics(subject: TriedHarness) -> dict[str, Seen]:
    """Raises CannotRead where the harness doesn't start, or the adapter can't read its answers."""
    steps = [
        # A harness that tells the status only with some output still has exit codes, and loses some.
        run("fails", "printf '%smark\\n' out; printf '%smark\\n' err >&2; (exit 37)"),
        run("succeeds", "printf '%smark\\n' out"),
        run("shell", "cat /proc/$$/comm; true"),
        run("streams", "python3 streams.py"),
        run("cd", "cd below"),
        run("pwd", "pwd"),
    ]
    (trial,) = subject.perform(Experiment("basics", steps, files={"streams.py": STREAMS, "below/file": ""}))
    if "outmark" not in trial.output("succeeds") or not trial.answer("pwd"):
        raise CannotRead(trial.problem or f"The harness ran no command. Its answer: {quoted(trial.answer('fails'))}")
    return dict(_basics(trial, subject.capabilities))


def _basics(trial: TrialRecord, declared: Capabilities) -> Findings:
    fails, succeeds = trial.answer("fails"), trial.answer("succeeds")
    assert fails and succeeds
    told = "none" if fails.exit_code is None else "nonzero" if succeeds.exit_code is None else "all"
    codes = ["no code" if each.exit_code is None else str(each.exit_code) for each in (fails, succeeds)]
    yield "exit_codes", Seen(told, f"it gave {codes[0]} for the status 37, and {codes[1]} for 0")
    if shell := re.search(r"(?m)^((?:ba|da|z|fi)?sh)\s*$", trial.output("shell")):
        # In the image, sh is dash.
        same = {shell[1], declared.shell} == {"sh", "dash"}
        yield "shell", Seen(declared.shell if same else shell[1], f"the process `$$` was called {shell[1]}")
    if streams := re.search(r"terminals:([a-z ]*)\.\s+merged: (\w+)", trial.output("streams")):
        yield "tty", Seen(tuple(streams[1].split()), "the descriptors that were terminals for a command")
        # A terminal is one stream by its nature, which `tty` says already.
        merged = declared.merged_streams if "stderr" in streams[1] else streams[2] == "True"
        yield (
            "merged_streams",
            Seen(merged, f"stdout and stderr were {'one file' if streams[2] == 'True' else 'two files'}"),
        )
    if place := re.search(r"/\S*", trial.output("pwd")):
        mode = "sticky" if place[0].endswith("/below") else "isolated"
        # Any other mode is an option, which this experiment didn't choose.
        modes = declared.cwd if declared.cwd[0] == mode else (mode,)
        yield "cwd", Seen(modes, f"after `cd below`, the next command ran in {place[0]}")


def try_the_rest(subject: TriedHarness, is_agent: bool) -> dict[str, Seen]:
    """Timeouts, jobs, cancel, parallel calls and live output."""
    declared, plans = (
        subject.capabilities,
        dict[str, tuple[Experiment, Callable[[TrialRecord, Capabilities], Findings]]](),
    )
    plans["timeout"] = _timeout_experiment(declared), _timeout
    plans["jobs"] = _job_experiment(), _jobs
    plans["cancel"] = _cancel_experiment(), _cancel
    plans["parallel"] = _parallel_experiment(is_agent or declared.calls_in_turns), _parallel
    if subject.settings.get("driver") == "acp":
        plans["live"] = _live_experiment(), _live
    found: dict[str, Seen] = {}
    for (_, read), trial in zip(plans.values(), subject.perform(*(plan for plan, _ in plans.values())), strict=True):
        if not trial.started:
            raise LabError(trial.problem)
        for key, seen in read(trial, declared):
            # Either experiment may be the one that shows a way to stop a command.
            if key not in found or not found[key].value:
                found[key] = seen
    if is_agent and "concurrent" in found:
        found["calls_in_turns"] = Seen(found["concurrent"].value, "a model makes its parallel calls in one answer")
    if "timeout" in found and (found["timeout"].value in ("kill", "inactivity") or found["stop"].value):
        assumed = {"timeout": found["timeout"].value, "stop": found["stop"].value, "grace": 30}
        found |= dict(_grace(subject.perform(_grace_experiment(assumed))[0], declared))
    return found


def _timeout_experiment(declared: Capabilities) -> Experiment:
    seconds = max(TIMEOUT, declared.min_timeout)
    steps = [run("silent", HOLDS, timeout=TIMEOUT, spawns=["waiter"], within=15), look("after", gone=["waiter"])]
    if not declared.timeout_leaves_running and (seconds == TIMEOUT or declared.timeout == "inactivity"):
        # It prints for four seconds longer than the timeout.
        steps.append(run("chatty", f"python3 ticks.py {4 * math.ceil(seconds + 4)}", timeout=TIMEOUT, within=15))
    return Experiment("timeout", steps, {"stop": True}, {"ticks.py": TICKS})


def _timeout(trial: TrialRecord, declared: Capabilities) -> Findings:
    answer, chatty, kind = trial.answer("silent"), trial.answer("chatty"), declared.timeout
    evidence = f"its answer to a command that outlasted the timeout was {quoted(answer)}"
    if answer is None:
        raise CannotRead(trial.problem)
    if answer.outcome == "timed-out":
        outlasted = chatty is not None and chatty.outcome == "exited"
        # Unless the harness speaks of silence, a timeout that output holds off is a fault.
        meant = kind == "inactivity" or re.search(r"(?i)inactiv|without (any )?output|of no (new )?output", answer.raw)
        kind = "inactivity" if outlasted and meant else "kill"
        evidence += "; the command lived on, which is a fault" * bool(trial.alive("after", "waiter"))
    elif answer.outcome == "still-running" and not declared.timeout_leaves_running:
        kind = "background" if "background" in answer.raw.lower() else "yield"
    elif answer.outcome == "hung":
        evidence = "a command that outlasted the timeout got no answer" + ", which is a fault" * (kind != "none")
    yield "timeout", Seen(kind, evidence)
    if (stop := trial.answer("silent", "stop")) and stop.outcome != "refused":
        yield "stop", Seen(True, f"its answer to stopping a command after the timeout was {quoted(stop)}")


def _grace_experiment(assumed: dict[str, object]) -> Experiment:
    command = "python3 stubborn.py stubborn-{{nonce}}; true"
    steps = [run("late", command, timeout=TIMEOUT, spawns=["stubborn"]), look("after", gone=["stubborn"], within=12)]
    steps.append({"do": "read-file", "id": "lived", "path": "lived"})
    return Experiment("grace", steps, assumed, {"stubborn.py": STUBBORN})


def _grace(trial: TrialRecord, declared: Capabilities) -> Findings:
    if trial.alive("after", "stubborn") is not False:
        yield (
            "grace",
            Seen(declared.grace, "a command that ignores SIGTERM wasn't killed, so there was none to measure"),
        )
        return
    lived = float(trial.file("lived") or 0)
    agrees = abs(lived - declared.grace) <= SHORT_GRACE + 0.5
    evidence = f"a command that ignores SIGTERM lived for {lived:g} s after it" if lived else "it killed at once"
    yield "grace", Seen(declared.grace if agrees else math.ceil(lived - 0.5) * (lived > SHORT_GRACE), evidence)


def _job_experiment() -> Experiment:
    steps = [{"do": "start", "id": "job", "command": HOLDS}, look("up", alive=["waiter"])]
    steps += [{"do": "poll", "id": "poll", "job": "job"}, {"do": "stop", "id": "stop", "job": "job"}]
    return Experiment("jobs", steps, {"background": True, "stop": True})


def _jobs(trial: TrialRecord, declared: Capabilities) -> Findings:
    for key, step in (("background", "job"), ("stop", "stop")):
        answer, is_declared = trial.answer(step), getattr(declared, key)
        if answer is None:
            yield key, Seen(is_declared and not _lacks_the_call(trial), _why_not(trial))
        else:
            works = answer.outcome in ("still-running", "stopped", "exited") and bool(trial.alive("up", "waiter"))
            what = "starting" if key == "background" else "stopping"
            yield key, Seen(works or is_declared, f"its answer to {what} a job was {quoted(answer)}")


def _cancel_experiment() -> Experiment:
    steps = [
        run("doomed", HOLDS, wait=False),
        look("up", alive=["waiter"]),
        {"do": "cancel", "id": "cancel", "run": "doomed"},
    ]
    return Experiment("cancel", [*steps, {"do": "wait", "id": "wait", "run": "doomed"}], {"cancel": True})


def _cancel(trial: TrialRecord, declared: Capabilities) -> Findings:
    if answer := trial.answer("doomed") or trial.answer("cancel"):
        # The adapter has a way to ask. A harness that ignores it is at fault.
        yield "cancel", Seen(True, f"its answer to a cancelled command was {quoted(answer)}")
    else:
        yield "cancel", Seen(declared.cancel and not _lacks_the_call(trial), _why_not(trial))


def _parallel_experiment(in_turns: bool) -> Experiment:
    steps = [
        run("first", "python3 meets.py a b", wait=False, within=20),
        run("second", "python3 meets.py b a", within=20),
    ]
    steps.append({"do": "wait", "id": "wait", "run": "first"})
    return Experiment("parallel", steps, {"concurrent": True, "calls_in_turns": in_turns}, {"meets.py": MEETS})


def _parallel(trial: TrialRecord, declared: Capabilities) -> Findings:
    met = all("they met" in trial.output(step) for step in ("first", "second"))
    if met and not (declared.concurrent or declared.own_process):
        # Any function overlaps when the lab calls it on two threads, whether or not its harness ever does that.
        yield "concurrent", Seen(False, "two commands ran side by side, which for a library may be the lab's doing")
        return
    yield "concurrent", Seen(met, f"two commands that were sent at once {'ran' if met else 'did not run'} side by side")


def _live_experiment() -> Experiment:
    steps = [{"do": "launch", "id": "launch", "live": "on"}]
    steps += [run("slow", "printf '%smark\\n' out; sleep 4; printf '%smark\\n' end")]
    return Experiment("live", steps, {"live": "screen"})


def _live(trial: TrialRecord, declared: Capabilities) -> Findings:
    texts = [event.text for event in trial.history if isinstance(event, LiveEvent)]
    early = any("outmark" in text and "endmark" not in text for text in texts)
    evidence = f"its editor saw {'the' if early else 'no'} output while a command ran"
    yield "live", Seen("screen" if early else declared.live, evidence)


def _lacks_the_call(trial: TrialRecord) -> bool:
    return bool(re.search("NotImplementedError|no tool `|unknown schema", trial.problem))


def _why_not(trial: TrialRecord) -> str:
    if "NotImplementedError" in trial.problem:
        return "the adapter has no call for it"
    return " ".join(trial.problem.split())[:160] or "the experiment ended before it"
