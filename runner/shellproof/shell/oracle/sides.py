"""Two answers side by side, around their first difference."""

from collections.abc import Sequence

from shellproof.shell.evidence import Sides
from shellproof.shell.oracle.lines import shared_start

LINES_BEFORE, LINES_AFTER = 2, 4
WIDTH = 44


def sides_of(plain: Sequence[str], harness: Sequence[str], plain_at: int = 0, harness_at: int = 0) -> Sides:
    """The lines at those two places stand in one row. Long lines are shown around the column at which they differ."""
    differing = ["".join(lines[at : at + 1]) for lines, at in ((plain, plain_at), (harness, harness_at))]
    skipped = max(0, shared_start(differing) - WIDTH // 2) * (max(map(len, differing)) > WIDTH)
    before = min(LINES_BEFORE, plain_at, harness_at)

    def cells(lines: Sequence[str], at: int) -> tuple[str, ...]:
        shown = [_cell(line, skipped * (n == before)) for n, line in enumerate(lines[at - before : at + LINES_AFTER])]
        return (*shown, "…") if len(lines) > at + LINES_AFTER else (*shown, "(no more)" if shown else "(nothing)")

    return Sides(plain=cells(plain, plain_at), harness=cells(harness, harness_at), marked=before)


def _cell(line: str, skipped: int) -> str:
    visible = line[skipped : skipped + WIDTH + 1].replace("\t", "⇥")
    indent = len(visible) - len(visible.lstrip(" "))
    text = (
        "…" * bool(skipped)
        + "␣" * indent
        + "".join(each if each.isprintable() else ascii(each)[1:-1] for each in visible[indent:])
    )
    return text if len(text) <= WIDTH else f"{text[: WIDTH - 1]}…"
