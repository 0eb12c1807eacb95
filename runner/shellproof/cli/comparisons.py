"""Writes a comparison's output files, and prints it."""

import sys
from collections.abc import Sequence
from pathlib import Path

from shellproof.cli.terminal import say, table
from shellproof.compare.report import ComparisonReport, format_of
from shellproof.files.access import write_output
from shellproof.files.escape import one_line
from shellproof.tasks.report.outputs import check_output


def check_outputs(outputs: Sequence[Path], templates: Path, inputs: Sequence[Path] = ()) -> None:
    """Raises InputError unless each file has a known format, and can be written with no loss."""
    for output in outputs:
        format_of(output, templates)
        check_output(output, inputs)


def show_report(report: ComparisonReport, outputs: Sequence[Path], json: bool = False) -> bool:
    """Returns whether any run counts in a rate."""
    comparison = report.comparison
    for output in outputs:
        write_output(output, report.render(format_of(output, report.templates)))
    if json:
        print(report.render(".json"), end="")
    else:
        if comparison.demonstration:
            say(report.demonstration_note + "\n")
        table(report.table)
        say(report.legend)
        for finding in report.findings:
            say(one_line(finding, 800))
    for line in [*(f"warning: {each}" for each in comparison.warnings), *(f"Wrote {each}" for each in outputs)]:
        say(one_line(line, 4200), sys.stderr if json else sys.stdout)
    return any(run.counts is not None for run in comparison.runs)
