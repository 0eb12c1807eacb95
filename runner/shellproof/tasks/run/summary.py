"""The banner before a run, and the summary after it."""

import shlex
import signal
from pathlib import Path

from shellproof.files.escape import one_line
from shellproof.tasks.load.agent_type import shipped_agent_folders
from shellproof.tasks.load.setup import TaskSetup
from shellproof.tasks.record import DIFF, RULES, Changes, LeftRunning, TaskRecord, Traffic
from shellproof.tasks.traffic.prices import dollars

SHOWN, MAX_CELL = 10, 400
VERDICT_WORDS = {True: "SOLVED", False: "NOT SOLVED", None: "NO VERDICT"}
Rows = list[tuple[str, str]]


def banner(
    setup: TaskSetup, record: TaskRecord, folder: Path, link: str | None, daemon_pid: int | None, command: list[str]
) -> str:
    kind = "" if record.type == record.agent else f" ({record.type})"
    model = {
        "live": setup.origin + setup.base_path,
        "script": f"the script {setup.options.model_script}",
        "replay": f"the recording {setup.options.replay}",
    }
    rows = [
        ("Task", record.test_id + (f", at commit {record.commit[:12]}" if record.commit else "")),
        ("Agent", f"{record.agent}{kind} {record.version}"),
        *([("Model", model[setup.answers])] if setup.agent.file.api else []),
        ("Network", record.network),
        *(("Note", note) for note in record.notes),
        ("Proxy page", link or "none: the proxy is off"),
    ]
    if daemon := setup.agent.file.daemon:
        rows.append(("Daemon", f"{daemon.command[0]}, PID {daemon_pid}, log /output/{daemon.log}"))
    rows.append(("Results", _shown(folder)))
    if record.mode == "interactive":
        rows += [("Start it", f"type `agent`, which runs: {shlex.join(command)}")] if command else []
        rows.append(("Finish", "Ctrl-D or `exit` saves the diff and removes the container"))
    return _table(rows) + "\n"


def summary(record: TaskRecord, folder: Path) -> str:
    rows = [("Outcome", outcome_text(record))]
    if record.verification:
        rows.append(("Verdict", f"{verdict_text(record)}. {record.verification.reason}"))
        if record.rules != RULES:
            rows.append(
                ("", f"That is by edition {record.rules} of the rules. `shellproof task rejudge` applies {RULES}.")
            )
    rows += _changes(record.changes)
    rows += _listed("Plans", record.plans)
    if record.traffic.flow_file:
        rows += _traffic(record.traffic, estimated=record.answers == "script")
    if record.turns:
        unbilled = "" if record.answers == "live" or record.cost is None else ", had the model been real"
        rows += [("Turns", f"{record.turns}, with {record.model}"), ("Cost", dollars(record.cost) + unbilled)]
    if record.answers == "replay":
        rows += _listed("Departures", record.departures)
    rows.append(("Time", f"{record.seconds:.1f} s, after {record.ready_seconds:.1f} s to get ready"))
    rows += _stalled(record) + _leftovers(record.leftovers) + _probes(record, folder)
    if hidden := record.hidden:
        rows.append(("Hidden", ", ".join(sorted({name for names in hidden.values() for name in names}))))
        if DIFF in hidden:
            rows.append(("", f"Before you apply {DIFF}, put these back: {', '.join(hidden[DIFF])}"))
    rows += [("Note", note) for note in record.notes]
    rows += [("Error", line) for error in record.errors for line in error.splitlines()]
    return _table([*rows, ("Results", _shown(folder))])


def verdict_text(record: TaskRecord) -> str:
    return VERDICT_WORDS[record.solved]


def outcome_text(record: TaskRecord) -> str:
    who, code = "the agent" if record.mode == "headless" else "the shell", record.exit_code
    if code is not None and code < 0:
        return f"{who} was ended by signal {-code} ({signal.strsignal(-code) if -code < signal.NSIG else 'unknown'})"
    return {
        "exited": f"{who} exited with status {code}",
        "timed-out": "stopped at the time limit",
        "interrupted": "interrupted",
        "lost": "the lab failed",
    }[record.outcome]


def _changes(changes: Changes) -> Rows:
    if not changes.saved:
        return [("Diff", "none could be taken")]
    rows = [("Diff", f"{_count(changes.files, 'file')} changed, +{changes.insertions} -{changes.deletions}")]
    if changes.left_out_count:
        some = ", ".join(f"{path} ({why})" for path, why in list(changes.left_out.items())[:3])
        rows.append(
            ("Left out", f"{_count(changes.left_out_count, 'path')}: {some}{', …' * (changes.left_out_count > 3)}")
        )
    return rows


def _traffic(traffic: Traffic, estimated: bool) -> Rows:
    failures = f", {traffic.failed} failed; the last: {traffic.last_failure}" if traffic.failed else ""
    tokens = "none reported"
    if traffic.input_tokens is not None:
        tokens = (
            f"{traffic.input_tokens:,} in ({traffic.cached_tokens or 0:,} cached), {traffic.output_tokens or 0:,} out"
        )
        tokens += ", as the scripted model estimates them" * estimated
    return [
        ("Flows", f"{traffic.flow_file}, {traffic.flow_bytes / 1024:,.1f} KB"),
        ("Requests", f"{traffic.requests}{failures}"),
        ("Tokens", tokens),
    ]


def _stalled(record: TaskRecord) -> Rows:
    if not record.stalled_calls:
        return [] if record.stalled_calls is None else [("Hung calls", "none")]
    calls = [
        f"{each.kind.replace('-', ' ')} after {duration(each.seconds)}: {one_line(each.command, 120)}"
        for each in record.stalled_calls
    ]
    return [
        *_listed("Hung calls", calls),
        ("Time lost", f"{duration(record.seconds_lost or 0)} of {duration(record.seconds)}"),
    ]


def _probes(record: TaskRecord, folder: Path) -> Rows:
    """Commands that repeat the run's trouble with no model: all of its shell calls, and the worst call alone."""
    if not (record.stalled_calls or (record.turns and record.leftovers and record.leftovers.processes)):
        return []
    shipped = shipped_agent_folders().get(record.type)
    has_adapter = bool(shipped and (shipped / "adapter.yaml").exists())
    lines = [["--from-run", _shown(folder)]] if has_adapter else [["--from-run", _shown(folder), "-a", "reference"]]
    if worst := max(record.stalled_calls or (), key=lambda each: each.seconds, default=None):
        adapter = f"{record.type}@{record.version}".rstrip("@") if has_adapter else "reference"
        lines.append(["-a", adapter, "--sandbox", "docker", "--", worst.command])
    texts = [shlex.join(["shellproof", "probe", *words]) for words in lines]
    # A command that the table would shorten or reformat wouldn't run as it is shown.
    return _listed(
        "Probe it",
        [text for text in texts if text == one_line(text, MAX_CELL)] or ["see `shellproof probe --from-run`"],
    )


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 90 else f"{seconds / 60:.1f} min"


def _leftovers(left: LeftRunning | None) -> Rows:
    if left is None:
        return [("Left running", "unknown")]
    processes = [f"PID {each.pid}: {one_line(shlex.join(each.argv), 120)}" for each in left.processes]
    ports = ", ".join(map(str, sorted({each.port for each in left.listeners})))
    return [*_listed("Left running", processes), ("Ports left", ports or "none")]


def _listed(label: str, items: list[str]) -> Rows:
    more = [f"and {len(items) - SHOWN} more"] if len(items) > SHOWN else []
    return [("" if index else label, item) for index, item in enumerate(items[:SHOWN] + more or ["none"])]


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _shown(folder: Path) -> str:
    return str(folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder)


def _table(rows: Rows) -> str:
    return "\n".join(
        f"{label:<13}{one_line(text, 4200 if label == 'Results' else MAX_CELL)}".rstrip() for label, text in rows
    )
