"""A run at a glance, in Markdown: for a GitHub job summary."""

from collections.abc import Sequence

from shellproof.shell.report.environment import templates
from shellproof.shell.report.matrix import SIGNS, matrix_of
from shellproof.shell.results.plan import Gaps
from shellproof.shell.verdicts.baseline import BaselineDiff
from shellproof.shell.verdicts.result import NOTHING_JUDGED, Result, nothing_judged

# GitHub drops a summary of over 1 MiB.
MAX_BYTES = 1000 * 1000


def render_summary(
    results: Sequence[Result], comparison: BaselineDiff | None = None, gaps: Gaps | None = None, idle_shard: str = ""
) -> str:
    """`idle_shard` says why a shard of a sound run judged nothing."""
    idle = idle_shard or NOTHING_JUDGED * nothing_judged(results)
    matrix = matrix_of(results, comparison.baseline if comparison else None)
    troubled = [cell for cell in matrix.cells if cell.count("fail") or cell.count("error") or cell.look == "flaky"]
    template = templates().get_template("summary.md.j2")
    for rows in (300, 30, 3):
        text = template.render(
            matrix=matrix,
            troubled=troubled,
            comparison=comparison,
            gaps=gaps or Gaps(),
            signs=SIGNS,
            rows=rows,
            idle=idle,
        )
        if len(text.encode()) <= MAX_BYTES:
            break
    return text
