import collections
import sys
from pathlib import Path
from typing import Annotated

import typer

from shellproof.cli import options
from shellproof.cli.progress import show_gaps
from shellproof.cli.terminal import say, table
from shellproof.errors import InputError
from shellproof.shell.report.documents import to_json
from shellproof.shell.results.merge import merge_results
from shellproof.shell.verdicts.changes import changes
from shellproof.shell.verdicts.result import exit_status

app = typer.Typer()


@app.command()
def diff(
    old: Annotated[Path, typer.Argument(help="The earlier run: a folder, or a bundle.")],
    new: Annotated[Path, typer.Argument(help="The later run.")],
    json: options.JsonOption = False,
) -> None:
    """Compare two runs, check by check.

    Exit status 1 means that a check fails in NEW and didn't in OLD, or is no longer judged; 2, that no fixture
    has a verdict in both; 3, that NEW has an error or lacks a result of its plan.
    """

    before, after = merge_results([old]), merge_results([new])
    show_gaps(before.gaps, sys.stderr)
    show_gaps(after.gaps, sys.stderr)
    found = changes(before.results, after.results)
    different = [change for change in found if change.kind != "same"]
    if json:
        print(to_json(changes=different, same=len(found) - len(different)))
    else:
        rows = [
            (
                change.kind,
                change.fixture,
                " -> ".join(dict.fromkeys(filter(None, (change.old_harness, change.new_harness)))),
                f"{change.old or 'none'} -> {change.new or 'none'}",
                " ".join([f"+{each}" for each in change.now_failing] + [f"-{e}" for e in change.no_longer_failing]),
            )
            for change in different
        ]
        if rows:
            table([("CHANGE", "FIXTURE", "HARNESS", "VERDICT", "FAILING CHECKS"), *rows])
            say()
        counts = collections.Counter(change.kind for change in found)
        say(", ".join(f"{count} {kind}" for kind, count in counts.items()) + ("" if rows else ": no verdict changed"))
    if exit_status(after.results) == 3 or after.gaps.missing:
        raise typer.Exit(3)
    if any(change.is_worse for change in found):
        raise typer.Exit(1)
    if not any(change.compares_verdicts for change in found):
        raise InputError("Nothing was compared: no fixture has a verdict in both runs.")
