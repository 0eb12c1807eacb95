"""How a comparison of task runs is shown."""

import io
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from shellproof.compare.formats import amount, percent, span
from shellproof.compare.inference import fewest_cases
from shellproof.compare.report import ComparisonReport
from shellproof.files.escape import one_line, visible
from shellproof.tasks.hiding.text import hide_text
from shellproof.tasks.record import DIFF, OUTPUT, PLAN, VERIFY_LOG
from shellproof.tasks.report.loading import SavedRun
from shellproof.tasks.report.tables import AgentGroup, Figures, TaskComparison, TaskRow
from shellproof.tasks.run.summary import duration
from shellproof.tasks.traffic.prices import dollars, turn_cost
from shellproof.tasks.traffic.text import call_text

TEMPLATES = Path(__file__).with_name("templates")
DEMONSTRATION = "Demonstration: a script or a recording answered in some runs. These are not findings about any agent."
# The page holds every run, so it shows only this much of each text. The run's folder has the rest.
MAX_TEXT_CHARACTERS = 3000
MAX_FILE_BYTES = 60_000
_QUOTING_HEADER = re.compile(r'diff --git |--- "a/|\+\+\+ "b/|(rename|copy) (from|to) "|Binary files ')
# An escaped backslash is passed over, so that digits after it stay digits.
_ESCAPES = re.compile(r"\\\\|((?:\\[23][0-7]{2})+)")


def task_report(comparison: TaskComparison, runs: Sequence[SavedRun]) -> ComparisonReport:
    """`runs` are those that the comparison was made from, in that order. The page has no script and loads nothing."""
    figures = Figures.__struct_fields__
    columns = [*(name for name in TaskRow.__struct_fields__ if name not in figures), *figures]
    return ComparisonReport(
        comparison=comparison,
        demonstration_note=DEMONSTRATION,
        findings=_findings(comparison),
        table=as_table(comparison),
        legend="From TIME on, the figures are means for one run.\n"
        + "".join(f"{line}\n" for line in _more_lines(comparison)),
        csv_rows=[{name: getattr(row, name) for name in columns} for row in comparison.runs],
        templates=TEMPLATES,
        page_values={
            "saved_runs": runs,
            "score_of": {(score.task, score.group): score for score in comparison.scores},
            "names": {"diff": DIFF, "plan": PLAN, "verify": VERIFY_LOG, "output": OUTPUT},
            "artifact": _artifact,
            "arguments": call_text,
            "axis_end": _axis_end,
            "clip": clip,
            "diff_line": diff_line,
            "diff_size": diff_size,
            "duration": duration,
            "dollars": dollars,
            "figure": figure,
            "turn_cost": turn_cost,
        },
    )


def figure(value: float | None) -> str:
    return "unknown" if value is None else amount(value)


def diff_size(figures: Figures) -> str:
    return "unknown" if figures.insertions is None else f"+{figure(figures.insertions)} -{figure(figures.deletions)}"


def as_table(comparison: TaskComparison) -> list[list[str]]:
    def cells(group: AgentGroup) -> list[str]:
        tokens = (group.input_tokens, group.cache_read_tokens, group.output_tokens)
        return [
            group.name,
            str(group.runs),
            f"{group.solved}/{group.judged}" if group.judged else "no verdict",
            percent(group.rate),
            span(group.interval),
            f"{figure(group.seconds)} s",
            figure(group.turns),
            *map(figure, tokens),
            dollars(group.cost),
            diff_size(group),
            figure(group.processes_left),
        ]

    header = ["AGENT", "RUNS", "SOLVED", "RATE", "95% INTERVAL", "TIME", "TURNS", "IN", "CACHED", "OUT", "COST"]
    return [[*header, "DIFF", "LEFT RUNNING"], *map(cells, comparison.groups)]


def _more_lines(comparison: TaskComparison) -> Iterator[str]:
    """What repeats show, at the largest k that all of a group's tasks allow, and the time lost to hung calls."""
    for group in comparison.groups:
        for each in [each for each in group.repeats if each.cases == group.tasks and each.k > 1][-1:]:
            some = f"pass@{each.k} {percent(each.pass_at_k)} ({span(each.pass_at_k_interval)})"
            every = f"pass^{each.k} {percent(each.pass_all_k)} ({span(each.pass_all_k_interval)})"
            yield f"{one_line(group.name)}: {some}, {every}"
    for group in comparison.groups:
        rows = [row for row in comparison.runs if row.group == group.name and row.stalled_calls]
        if rows:
            calls, lost = (sum(getattr(row, name) for row in rows) for name in ("stalled_calls", "seconds_lost"))
            yield f"{one_line(group.name)} lost {duration(lost)} to {calls} hung call(s), in {len(rows)} run(s)."


def _findings(comparison: TaskComparison) -> list[str]:
    """If there are too few tasks for any winner, that is said once."""
    pairs = comparison.pairs
    if len(pairs) < 2 or not all(pair.too_small for pair in pairs):
        return [pair.finding for pair in pairs]
    return [
        f"The sample is too small to name a winner: that takes {fewest_cases(len(pairs))} tasks that two agents share, "
        f"and they share {max(pair.cases for pair in pairs)} at most. Repeats don't replace tasks."
    ]


def clip(text: str, length: int = MAX_TEXT_CHARACTERS) -> str:
    """Keeps the start and the end of a long text, and spells out control characters."""
    if len(text) > length:
        half = length // 2
        text = f"{text[:half]}\n[… {len(text) - 2 * half:,} characters left out …]\n{text[-half:]}"
    return visible(text).strip("\n")


def diff_line(line: str) -> str:
    """In a header, git spells each byte of a name that isn't ASCII as an octal escape. This gives the letters back."""
    if not _QUOTING_HEADER.match(line):
        return line

    def letters(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0]
        return bytes(int(digits, 8) for digits in found[1].split("\\")[1:]).decode(errors="backslashreplace")

    return visible(_ESCAPES.sub(letters, line))


def _artifact(run: SavedRun, name: str) -> str:
    """A file of the run, or its start and its end. A test log has its result at the end."""
    if name not in run.record.checksums:
        return ""
    with (run.folder / name).open("rb") as file:
        data = file.read(MAX_FILE_BYTES)
        if (size := file.seek(0, io.SEEK_END)) > MAX_FILE_BYTES:
            file.seek(size - MAX_FILE_BYTES // 2)
            gap = f"\n[… {size - MAX_FILE_BYTES:,} bytes left out; {name} has them …]\n"
            data = data[: MAX_FILE_BYTES // 2] + gap.encode() + file.read()
    if run.record.hidden is None:
        data = hide_text(run.secrets, data)
    return visible(data.decode(errors="replace")).strip("\n")


def _axis_end(values: Sequence[float]) -> float:
    """A round number that is at least the largest value."""
    if (largest := max(values, default=0)) <= 0:
        return 1
    unit = 10.0 ** math.floor(math.log10(largest))
    return next(step * unit for step in (1, 2, 3, 4, 5, 6, 8, 10) if step * unit >= largest * (1 - 1e-9))
