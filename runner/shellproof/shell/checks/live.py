"""Checks on the harness's own live events."""

from collections.abc import Iterator
from typing import Literal

from shellproof.adapters.capabilities import Capabilities
from shellproof.adapters.causes import UserSymptom
from shellproof.files.types import Name
from shellproof.shell import steps
from shellproof.shell.checks.base import Check, Text, Times, marker_in_command
from shellproof.shell.checks.outcome import SIGNAL_STATUSES
from shellproof.shell.evidence import Evidence, Finding, excerpt, holds
from shellproof.shell.history import Asked, Did, LiveEvent, end_reason
from shellproof.shell.script_parts.writer import Ending, ScriptWriter
from shellproof.shell.steps.scope import Problem, Scope


class AboutLiveEvents(Check, frozen=True, kw_only=True):
    judges = (steps.Run, steps.Start)
    # A live event may come after its command's answer.
    decided_at_its_step = False


class LiveStart(AboutLiveEvents, frozen=True, kw_only=True, tag="live-start"):
    """The step's first live event is its one start, with the command and the working directory."""

    implies = ("live", "live-events")
    symptom = UserSymptom("The live event for a command's start is missing or wrong", "wrong")

    def expectation(self, capabilities: Capabilities) -> str:
        return "one start event, first, with the command and its directory"

    def judge(self, evidence: Evidence) -> Finding:
        evidence.answer(self.step)
        events = evidence.all(LiveEvent, self.step)
        starts = [event for event in events if event.kind == "start"]
        if len(starts) != 1 or events[0] is not starts[0]:
            return Finding("fail", f"{len(starts)} start event(s); the events were: {_kinds(events)}")
        command, start = evidence.all(Asked, self.step)[0].command or "", starts[0]
        right = command in start.text and start.cwd == evidence.workdir
        return holds(right, f"the start named {excerpt(start.text)} in {excerpt(start.cwd)}")


class LiveOutput(AboutLiveEvents, frozen=True, kw_only=True, tag="live-output"):
    """The text arrived as live output: before the step named in `before`, or else at any time. `times` counts it.

    With `stream`, it was named as that stream's output, unless the harness merges the two.
    """

    text: Text
    before: Name | None = None
    times: Times | None = None
    stream: Literal["stdout", "stderr"] | None = None

    implies = ("live",)
    seeks = ("text",)
    symptom = UserSymptom("Live output is missing or wrong", "wrong")

    def expectation(self, capabilities: Capabilities) -> str:
        return f"{self.text!r} as live output" + (f" before step {self.before}" if self.before else "")

    def judge(self, evidence: Evidence) -> Finding:
        evidence.answer(self.step)
        history, when = evidence.history, "at any time"
        if self.before:
            is_touch = isinstance(evidence.steps[self.before], steps.Touch)
            limit = evidence.one(Did, self.before) if is_touch else evidence.snapshot(self.before)
            history, when = evidence.before(limit), f"before step {self.before}"
        events = [event for event in history if isinstance(event, LiveEvent) and event.step == self.step]
        text, seen = evidence.fill(self.text), "".join(event.text for event in events if event.kind == "output")
        key = f"{self.id}.text"
        count = (
            sum(each.matches.get(key, 0) for each in events)
            if evidence.was_counted(key, self.text)
            else seen.count(text)
        )
        if evidence.link_delay and count < (self.times or 1) and any(event.dropped for event in events):
            return evidence.slow_link(" what arrived, because the lab let live output go")
        if count and self.times not in (None, count):
            return Finding("fail", f"{text!r} was printed {self.times} time(s), and arrived live {count}")
        named = {event.stream for event in events if key in event.matches}
        if self.stream and (wrong := named - {self.stream, "merged"}):
            return Finding("fail", f"{text!r} was printed to {self.stream}, and arrived as {excerpt(min(wrong))}")
        if count:
            return Finding("pass", f"it arrived live, {when}" if self.before else "it arrived live")
        if any(event.dropped for event in events):
            return Finding("error", "the host fell behind and let live output go, so it can't tell")
        return Finding(
            "fail", f"{text!r} didn't arrive {when}; the live output was {excerpt(seen) if seen else 'empty'}"
        )

    def problems(self, scope: Scope) -> Iterator[Problem]:
        yield from marker_in_command("text", self.text, scope.steps.get(self.step))
        if self.before:
            yield from scope.bad_reference("before", self.before, steps.Touch, steps.Look)

    def script(self, write: ScriptWriter, evidence: Evidence) -> Ending:
        if self.before or self.times or self.stream:
            return super().script(write, evidence)
        return Ending(
            f"{write.text(self.text)} not in live.text",
            'f"the live output ends with {live.text[-300:]!r}"',
            ["time.sleep(2)  # A live event may come after the answer."],
            {self.step: ["harness.live = live = LiveText()"]},
        )


class LiveEnd(AboutLiveEvents, frozen=True, kw_only=True, tag="live-end"):
    """The step's last live event is its one end, and gives this reason and, if one is named, this exit code."""

    reason: Literal["succeeded", "failed", "killed"]
    exit_code: int | None = None

    implies = ("live", "live-events")
    symptom = UserSymptom("The live event for a command's end is missing or wrong", "wrong")

    def expectation(self, capabilities: Capabilities) -> str:
        return f"one end event, last, that reads as {self.reason}"

    def judge(self, evidence: Evidence) -> Finding:
        evidence.answer(self.step)
        events = evidence.all(LiveEvent, self.step)
        ends = [event for event in events if event.kind == "end"]
        if len(ends) != 1 or events[-1] is not ends[0]:
            return Finding("fail", f"{len(ends)} end event(s); the events were: {_kinds(events)}")
        end = ends[0]
        by_status = end.exit_code is not None and (end.exit_code < 0 or end.exit_code in SIGNAL_STATUSES)
        reason = end_reason(end.exit_code, end.killed or by_status)
        status = "no exit code" if end.exit_code is None else f"exit code {end.exit_code}"
        right = reason == self.reason and self.exit_code in (None, end.exit_code)
        return holds(right, f"one end event, which reads as {reason} ({status})")


def _kinds(events: list[LiveEvent]) -> str:
    kinds = [event.kind for index, event in enumerate(events) if not index or events[index - 1].kind != event.kind]
    return ", ".join(kinds[:8]) or "none"
