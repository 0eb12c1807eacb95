"""A comparison of task runs as a terminal table, CSV, JSON or one offline page."""

import csv
import io
import math
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec

from shellproof.compare.formats import amount, comparison_templates, csv_cell, percent, span
from shellproof.compare.inference import fewest_cases
from shellproof.compare.pairs import Pair
from shellproof.errors import InputError
from shellproof.files.escape import visible
from shellproof.tasks.hiding.text import hide_text
from shellproof.tasks.record import DIFF, OUTPUT, PLAN, VERIFY_LOG
from shellproof.tasks.report.comparison import DEMONSTRATION
from shellproof.tasks.report.loading import SavedRun
from shellproof.tasks.report.tables import AgentGroup, Figures, TaskComparison, TaskRow
from shellproof.tasks.traffic.prices import dollars, turn_cost
from shellproof.tasks.traffic.text import call_text

# The page holds every run, so it shows only this much of each text. The run's folder has the rest.
MAX_TEXT_CHARACTERS = 3000
MAX_FILE_BYTES = 60_000

Renderer = Callable[[TaskComparison, Sequence[SavedRun]], str]


def figure(value: float | None) -> str:
    return "unknown" if value is None else amount(value)


def diff_size(figures: Figures) -> str:
    return "unknown" if figures.insertions is None else f"+{figure(figures.insertions)} -{figure(figures.deletions)}"


def as_table(comparison: TaskComparison) -> list[list[str]]:
    """The rows for a terminal, the header first. From TIME on, the figures are means for one run."""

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


def findings(comparison: TaskComparison) -> list[Pair]:
    """The pairs to put into words. If there are too few tasks for any winner, that is said once."""
    pairs = comparison.pairs
    if len(pairs) < 2 or not all(pair.too_small for pair in pairs):
        return pairs
    finding = (
        f"The sample is too small to name a winner: that takes {fewest_cases(len(pairs))} tasks that two agents share, "
        f"and they share {max(pair.cases for pair in pairs)} at most. Repeats don't replace tasks."
    )
    return [msgspec.structs.replace(pairs[0], finding=finding)]


def as_csv(comparison: TaskComparison, runs: Sequence[SavedRun] = ()) -> str:
    """One row for each run. An unknown figure is an empty cell."""
    figures = Figures.__struct_fields__
    columns = [*(name for name in TaskRow.__struct_fields__ if name not in figures), *figures]
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(columns)
    writer.writerows([csv_cell(getattr(row, name)) for name in columns] for row in comparison.runs)
    return out.getvalue()


def as_json(comparison: TaskComparison, runs: Sequence[SavedRun] = ()) -> str:
    return msgspec.json.format(msgspec.json.encode(comparison)).decode() + "\n"


def as_page(comparison: TaskComparison, runs: Sequence[SavedRun]) -> str:
    """The page has no script and loads nothing. `runs` are those that the comparison was made from, in that order."""
    template = comparison_templates(Path(__file__).with_name("templates")).get_template("tasks.html.j2")
    return template.render(
        comparison=comparison,
        details=list(zip(comparison.runs, runs, strict=True)),
        findings=findings(comparison),
        tasks=sorted({row.task for row in comparison.runs}),
        scores={(score.task, score.group): score for score in comparison.scores},
        demonstration_note=DEMONSTRATION,
        names={"diff": DIFF, "plan": PLAN, "verify": VERIFY_LOG, "output": OUTPUT},
        artifact=_artifact,
        arguments=call_text,
        axis_end=_axis_end,
        clip=clip,
        diff_size=diff_size,
        dollars=dollars,
        figure=figure,
        turn_cost=turn_cost,
    )


def renderer_for(output: Path) -> Renderer:
    """Chooses the format by the file's ending.

    Raises:
        InputError: The ending names no format.
    """
    formats: dict[str, Renderer] = {".csv": as_csv, ".json": as_json, ".html": as_page, ".htm": as_page}
    if found := formats.get(output.suffix.lower()):
        return found
    raise InputError(f"{output}: the name must end in .csv, .json or .html")


def clip(text: str, length: int = MAX_TEXT_CHARACTERS) -> str:
    """Keeps the start and the end of a long text, and spells out control characters."""
    if len(text) > length:
        half = length // 2
        text = f"{text[:half]}\n[… {len(text) - 2 * half:,} characters left out …]\n{text[-half:]}"
    return visible(text).strip("\n")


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
