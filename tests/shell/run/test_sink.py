"""The sink's whole lifecycle."""

import threading

import pytest

from helpers.lab import BROKEN
from shellproof.api import CommandEnded, CommandStarted, Lab, OutputLine, OutputSkipped, Sink
from shellproof.shell.session.command_events import CommandEvents
from shellproof.shell.session.sink_dispatcher import Piece, SinkDispatcher
from shellproof.shell.sink import CommandRef, RunRef

STICKY = """
format: 1
name: sticky
level: core
contract: A bare cd starts no process.
files: {inner/file: ""}
steps:
  - {do: launch, id: first, cwd: sticky}
  - {do: run, id: bare-cd, command: cd inner}
  - {do: run, id: inside, command: ls}
  - {do: launch, id: restart}
  - {do: run, id: after-restart, command: ls}
"""


class Record(Sink):
    def __init__(self):
        self.events, self.trees, self.threads = [], [], set()

    def keep(self, event):
        self.threads.add(threading.current_thread().name)
        self.events.append(event)

    on_start = on_output = on_skip = on_end = keep

    def on_processes(self, event):
        self.trees.append([process.argv for process in event.processes])

    def summary(self):
        def short(event):
            match event:
                case CommandStarted():
                    return ("start", event.command)
                case OutputLine():
                    return (event.stream, event.text)
                case CommandEnded():
                    return ("end", event.exit_code, event.reason)

        return [short(event) for event in self.events]


@pytest.fixture
def watched(engine, tmp_path):
    sink = Record()
    return Lab(out=tmp_path, sandbox="docker", sink=sink), sink


def test_start_lines_and_end_for_success_failure_and_kill(watched):
    lab, sink = watched
    commands = ["printf 'a\\nb'", "echo c >&2; exit 3", "kill -9 $$", "echo d; sleep 60"]
    lab.probe(commands, "reference", timeout=4)
    assert sink.summary() == [
        ("start", commands[0]), ("stdout", "a"), ("stdout", "b"), ("end", 0, "succeeded"),
        ("start", commands[1]), ("stderr", "c"), ("end", 3, "failed"),
        ("start", commands[2]), ("end", None, "killed"),
        ("start", commands[3]), ("stdout", "d"), ("end", None, "killed"),
    ]  # fmt: skip
    assert sink.threads == {"shellproof-sink"}
    assert any(("sleep", "60") in tree for tree in sink.trees)
    assert sink.trees[-1] == []


def test_one_sink_holds_across_restarts_fixtures_and_adapters(watched, tmp_path):
    lab, sink = watched
    (tmp_path / "sticky.yaml").write_text(STICKY)
    lab.run(tmp_path / "sticky.yaml")
    starts = [(event.ref.step, event.cwd) for event in sink.events if isinstance(event, CommandStarted)]
    assert starts == [("inside", "/sandbox/work/inner"), ("after-restart", "/sandbox/work")]
    assert "bare-cd" not in {event.ref.step for event in sink.events}

    # This harness has no live events, so the lab works from its answers.
    sink.events.clear()
    lab.probe(["echo e; exit 4"], f"{BROKEN}+announces-nothing")
    assert sink.summary() == [("start", "echo e; exit 4"), ("merged", "e"), ("end", 4, "failed")]


@pytest.mark.parametrize(("has_events", "cwd"), [(True, "/inner"), (False, None)])
def test_a_process_seen_first_does_not_cost_the_start_its_directory(has_events, cwd):
    sink, ref = Record(), CommandRef(RunRef("f", "a", "1"), "step", 1)
    dispatcher = SinkDispatcher(sink)
    command_events = CommandEvents(dispatcher, ref, "ls", cwd=None, omits_zero=False)
    command_events.process_seen(has_events)
    command_events.live({"kind": "start", "cwd": "/inner"})
    assert dispatcher.drain(60)
    assert sink.events == [CommandStarted(ref, "ls", cwd)]


def test_a_command_that_outlives_its_harness_still_gets_one_end(watched):
    lab, sink = watched
    lab.run("sigkill-cleanup", f"{BROKEN}+group-kill")
    assert [line for line in sink.summary() if line[0] == "end"] == [("end", None, "killed")]


def test_the_sink_sees_what_the_result_had_to_cut(watched):
    lab, sink = watched
    [step] = lab.probe(["seq 100000"], "reference", timeout=60).steps
    assert "\n50000\n" not in step.output
    assert [line[1] for line in sink.summary()[1:-1]] == [str(number) for number in range(1, 100001)]


def test_a_sink_that_raises_or_blocks_changes_no_verdict(engine, tmp_path):
    results_are_in = threading.Event()

    class Hostile(Record):
        def on_start(self, event):
            results_are_in.wait()
            raise SystemExit

        def on_output(self, event):
            raise ValueError

    sink, done = Hostile(), []
    results = Lab(out=tmp_path, sink=sink).run(
        ["timeout-process-tree", "live-beyond-cap"],
        on_result=lambda result: (done.append(result), len(done) == 2 and results_are_in.set()),
    )
    assert [result.verdict for result in results] == ["pass", "pass"]
    assert {line[2] for line in sink.summary()} == {"killed", "succeeded"}


def test_under_backlog_the_oldest_output_gives_way_and_is_counted():
    released = threading.Event()

    class Stalled(Record):
        def on_start(self, event):
            released.wait()

    sink, ref = Stalled(), CommandRef(RunRef("f", "a", "1"), "step", 1)
    dispatcher, line = SinkDispatcher(sink), "x" * 99_999 + "\n"
    dispatcher.put(CommandStarted(ref, "flood", None))
    for _ in range(500):
        dispatcher.put(Piece(ref, "stdout", line))
    dispatcher.put(Piece(ref, "stdout", "the tail"))
    dispatcher.put(CommandEnded(ref, 0, "succeeded"))
    released.set()
    assert dispatcher.drain(60)
    skipped = sum(event.characters for event in sink.events if isinstance(event, OutputSkipped))
    delivered = sum(len(event.text) + 1 for event in sink.events[:-2] if isinstance(event, OutputLine))
    assert skipped > 40_000_000
    assert skipped + delivered == 500 * len(line)
    assert sink.summary()[-2:] == [("stdout", "the tail"), ("end", 0, "succeeded")]


def test_the_sinks_thread_ends_with_its_lab():
    before = set(threading.enumerate())
    lab = Lab(sink=Sink())
    [thread] = set(threading.enumerate()) - before
    del lab
    thread.join(60)
    assert not thread.is_alive()
