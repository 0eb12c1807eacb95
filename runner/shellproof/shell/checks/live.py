"""Checks on the harness's own live events."""

from shellproof.shell.checks import base as checks
from shellproof.shell.checks.answers import SIGNAL_STATUSES
from shellproof.shell.evidence import Evidence, Finding, excerpt, holds
from shellproof.shell.history import Asked, Did, LiveEvent, end_reason
from shellproof.shell.steps.base import Touch


def live_start(check: checks.LiveStart, evidence: Evidence) -> Finding:
    evidence.answer(check.step)
    events = evidence.all(LiveEvent, check.step)
    starts = [event for event in events if event.kind == "start"]
    if len(starts) != 1 or events[0] is not starts[0]:
        return Finding("fail", f"{len(starts)} start event(s); the events were: {_kinds(events)}")
    command, start = evidence.all(Asked, check.step)[0].command or "", starts[0]
    right = command in start.text and start.cwd == evidence.workdir
    return holds(right, f"the start named {excerpt(start.text)} in {excerpt(start.cwd)}")


def live_output(check: checks.LiveOutput, evidence: Evidence) -> Finding:
    evidence.answer(check.step)
    history, when = evidence.history, "at any time"
    if check.before:
        is_touch = isinstance(evidence.steps[check.before], Touch)
        limit = evidence.one(Did, check.before) if is_touch else evidence.snapshot(check.before)
        history, when = evidence.before(limit), f"before step {check.before}"
    events = [event for event in history if isinstance(event, LiveEvent) and event.step == check.step]
    text, seen = evidence.fill(check.text), "".join(event.text for event in events if event.kind == "output")
    count = sum(event.matches.get(f"{check.id}.text", 0) for event in events) if evidence.rules > 1 else text in seen
    if evidence.link_delay and count < (check.times or 1) and any(event.dropped for event in events):
        return evidence.slow_link(" what arrived, because the lab let live output go")
    if count and check.times not in (None, count):
        return Finding("fail", f"{text!r} was printed {check.times} time(s), and arrived live {count}")
    named = {event.stream for event in events if f"{check.id}.text" in event.matches}
    if check.stream and (wrong := named - {check.stream, "merged"}):
        return Finding("fail", f"{text!r} was printed to {check.stream}, and arrived as {excerpt(min(wrong))}")
    if count:
        return Finding("pass", f"it arrived live, {when}" if check.before else "it arrived live")
    if any(event.dropped for event in events):
        return Finding("error", "the host fell behind and let live output go, so it can't tell")
    return Finding("fail", f"{text!r} didn't arrive {when}; the live output was {excerpt(seen) if seen else 'empty'}")


def live_end(check: checks.LiveEnd, evidence: Evidence) -> Finding:
    evidence.answer(check.step)
    events = evidence.all(LiveEvent, check.step)
    ends = [event for event in events if event.kind == "end"]
    if len(ends) != 1 or events[-1] is not ends[0]:
        return Finding("fail", f"{len(ends)} end event(s); the events were: {_kinds(events)}")
    end = ends[0]
    by_status = end.exit_code is not None and (end.exit_code < 0 or end.exit_code in SIGNAL_STATUSES)
    reason = end_reason(end.exit_code, end.killed or by_status)
    status = "no exit code" if end.exit_code is None else f"exit code {end.exit_code}"
    right = reason == check.reason and check.exit_code in (None, end.exit_code)
    return holds(right, f"one end event, which reads as {reason} ({status})")


def _kinds(events: list[LiveEvent]) -> str:
    kinds = [event.kind for index, event in enumerate(events) if not index or events[index - 1].kind != event.kind]
    return ", ".join(kinds[:8]) or "none"
