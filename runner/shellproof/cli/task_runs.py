"""Runs one task or a batch for the command line, and prints runs, checks and comparisons."""

import contextlib
import os
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TextIO

import msgspec
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from shellproof.cli.comparisons import check_outputs, show_report
from shellproof.cli.terminal import announce, paint, say, write
from shellproof.compare.pairs import some_names
from shellproof.errors import InputError
from shellproof.files.escape import one_line
from shellproof.sandbox.logs import last_lines
from shellproof.tasks.load.setup import TaskSetup
from shellproof.tasks.load.task import Task
from shellproof.tasks.record import RULES, TaskRecord
from shellproof.tasks.report.comparison import compare_runs
from shellproof.tasks.report.loading import find_runs
from shellproof.tasks.report.rejudging import rejudge, task_of
from shellproof.tasks.report.render import TEMPLATES, task_report
from shellproof.tasks.run.batch import Batch, BatchRun
from shellproof.tasks.run.live_output import AgentOutput
from shellproof.tasks.run.summary import VERDICT_WORDS, duration, outcome_text, summary, verdict_text
from shellproof.tasks.run.task_run import TaskRun
from shellproof.tasks.traffic.prices import dollars
from shellproof.tasks.verify.check import TaskCheck, require_judgeable

BATCHES = Path("results", "tasks")
PAGE = "comparison.html"
STYLES = {True: "pass", False: "fail", None: "unsupported"}


def run_one(setup: TaskSetup, json: bool) -> int:
    """Runs with the agent's output on the screen, and returns the exit status."""
    stream = sys.stderr if json else sys.stdout
    output = AgentOutput(stream, setup.agent.file.show)
    task_run = TaskRun(setup, _announce, output.feed)
    require_judgeable(setup.task, _announce, setup.options.network)
    record = task_run.perform()
    output.close()
    with _closed_output_ignored():
        say("\n" + summary(record, task_run.folder), stream)
        if json:
            print(msgspec.json.encode(_document(record, task_run.folder)).decode(), flush=True)
    return record.exit_status


def batch_folder(resume: bool) -> Path:
    """A new folder for a batch, or with `resume` the latest one."""
    if not resume:
        return BATCHES / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"
    if latest := max(BATCHES.glob("[0-9]*-*/"), default=None):
        return latest
    raise InputError(f"There is no batch to resume in {BATCHES}. Name its folder with --out.")


def run_batch(batch: Batch, jobs: int, json: bool) -> int:
    """Runs a batch with one line for each run, compares the runs, and returns the worst exit status."""
    stream = sys.stderr if json else sys.stdout
    with batch.opened():
        kept, total = sum(each.record is not None for each in batch.attempts), len(batch.attempts)
        start = f"Resuming: {kept} finished, {total - kept} to run" if kept else f"Running {total} task runs"
        say(f"{start}, in {batch.out}", stream)
        try:
            with contextlib.closing(_BatchProgress(kept, total, stream)) as progress:
                batch.run(jobs, _announce, progress.started, progress.ended)
        except KeyboardInterrupt:
            _announce(f"Stopped. To resume, run the same command with --out {batch.out}")
            raise
    with _closed_output_ignored():
        if any(each.record for each in batch.attempts):
            say("", stream)
            with contextlib.redirect_stdout(stream):
                # The folder may also hold the runs of agents and tasks that an earlier command named.
                show_comparison([batch.out], [batch.out / PAGE], json=False)
        if json:
            runs = [_document(each.record, each.folder) for each in batch.attempts if each.record]
            errors = [{"results": str(each.folder), "error": str(each.error)} for each in batch.attempts if each.error]
            document = {"format": 1, "results": str(batch.out), "runs": runs, "errors": errors}
            print(msgspec.json.encode(document).decode(), flush=True)
    return max(each.exit_status for each in batch.attempts)


def show_comparison(folders: Sequence[Path], outputs: Sequence[Path], json: bool) -> bool:
    """Compares the runs below the folders, and returns whether any has a verdict."""
    runs = find_runs(folders)
    check_outputs(outputs, TEMPLATES, [file for run in runs for file in run.files])
    return show_report(task_report(compare_runs(runs), runs), outputs, json)


def rejudge_runs(folders: Sequence[Path], given: Sequence[Task], json: bool) -> int:
    """Judges the runs below the folders again, with a line for each, and returns the worst exit status."""
    stream, results = sys.stderr if json else sys.stdout, []
    for run, task in [(run, task_of(run, given)) for run in find_runs(folders)]:
        results.append(result := rejudge(run, task, _announce))
        word, was = VERDICT_WORDS[result.solved], VERDICT_WORDS[result.before].lower()
        start = (
            paint(word, STYLES[result.solved], stream) if result.rejudged else paint("NOT REJUDGED", "error", stream)
        )
        change = f"still {was}" if result.solved == result.before else f"was {was}"
        write(f"{start} {one_line(result.results, 4200)} ({change}): {one_line(result.reason, 800)}", stream)
    if json:
        print(msgspec.json.encode({"format": 1, "rules": RULES, "runs": results}).decode())
    return max(int(not each.solved) if each.rejudged and each.solved is not None else 3 for each in results)


def show_check(check: TaskCheck) -> None:
    titles = {"untouched": "fails untouched", "solution": "passes with its solution"}
    for trial in check.trials:
        mark = paint("YES", "pass", sys.stdout) if trial.sound else paint("NO ", "fail", sys.stdout)
        write(f"{mark} {titles[trial.name]}: {one_line(trial.reason, 800)}", sys.stdout)
        # The reader should see that the untouched task fails for the right reason.
        if (not trial.sound or trial.name == "untouched") and trial.log.strip():
            say("\n".join(f"    |{line[1:]}" for line in last_lines(trial.log, 6 if trial.sound else 20).split("\n")))
    for title, names in (("Fail to pass", check.fail_to_pass), ("Pass to pass", check.pass_to_pass)):
        if names:
            say(one_line(f"{title} ({len(names)}): {some_names(names)}", 800))
    for note in check.notes:
        say(note)
    say(f"{one_line(check.task)} is {'sound' if check.sound else 'NOT sound'}.")


class _BatchProgress:
    """Prints a line for each run that ends. A terminal also gets a bar, with the runs that are going on."""

    def __init__(self, done: int, total: int, stream: TextIO) -> None:
        self._done, self._total, self._stream = done, total, stream
        self._running: list[str] = []
        columns = (
            BarColumn(20),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.description}", markup=False),
        )
        self._bar = Progress(*columns, console=Console(file=stream), transient=True, disable=not stream.isatty())
        self._task = self._bar.add_task("", total=total, completed=done)

    def started(self, attempt: BatchRun) -> None:
        self._running.append(attempt.title)
        self._show_bar()

    def ended(self, attempt: BatchRun) -> None:
        self._running.remove(attempt.title)
        self._done += 1
        self.close()
        with contextlib.suppress(OSError):
            write(f"[{self._done:>{len(str(self._total))}}/{self._total}] {self._line(attempt)}", self._stream)
        self._show_bar()

    def _show_bar(self) -> None:
        self._bar.update(self._task, completed=self._done, description=one_line("; ".join(self._running), 45))
        self._bar.start()

    def close(self) -> None:
        # Stopping a bar that isn't shown would print an empty line.
        if self._bar.live.is_started:
            with contextlib.suppress(OSError):
                self._bar.stop()

    def _line(self, attempt: BatchRun) -> str:
        title = one_line(attempt.title)
        if (record := attempt.record) is None:
            return f"{paint('ERROR', 'error', self._stream)} {title}: {one_line(str(attempt.error), 800)}"
        word = verdict_text(record) if record.verification else "RAN"
        style = STYLES[record.solved]
        notes = [f"{record.seconds:.1f} s", f"cost {dollars(record.cost)}"]
        notes += [outcome_text(record)] if record.exit_code != 0 else []
        notes += [f"{duration(record.seconds_lost)} lost to hung calls"] if record.seconds_lost else []
        reason = record.verification.reason if record.verification and not record.solved else ""
        failure = "" if record.traffic.last_failure in reason else record.traffic.last_failure
        why = " ".join(filter(None, [reason, *record.errors[:1], failure]))
        return f"{paint(word, style, self._stream)} {title} ({', '.join(notes)})" + (
            f": {one_line(why)}" if why else ""
        )


def _document(record: TaskRecord, folder: Path) -> dict[str, object]:
    return {**msgspec.to_builtins(record), "results": str(folder)}


def _announce(news: str) -> None:
    with contextlib.suppress(OSError):
        announce(news)


@contextlib.contextmanager
def _closed_output_ignored() -> Iterator[None]:
    try:
        yield
    except OSError:
        # The terminal or the pipe is gone, and run.json has it all. Python would try to flush again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
