"""Prints grades and comparisons, and turns grades into an exit status."""

from collections.abc import Sequence
from pathlib import Path

from shellproof.cli.terminal import say, table
from shellproof.grading.records import EFFECT_GATES, REQUIRED_GATES, Grade, Run
from shellproof.grading.runs import RunFolder
from shellproof.model.errors import InputError
from shellproof.report.escape import one_line
from shellproof.store.files import write_atomically

EXIT_STATUS = {"effective": 0, "failed": 1, "broken-case": 2, "lab-failure": 3}


def verdict(grade: Grade) -> str:
    if grade.outcome == "effective":
        ways = [gate.id for gate in grade.gates if gate.id in EFFECT_GATES and gate.status == "pass"]
        return f"valid and effective ({', '.join(ways)})"
    if grade.outcome == "failed":
        return f"failed ({grade.cause}): {one_line(grade.decided_by)}"
    return f"{grade.outcome.replace('-', ' ')}, not charged to the agent: {grade.decided_by}"


def show_grade(run: Run, grade: Grade, folder: RunFolder) -> None:
    titles = REQUIRED_GATES | EFFECT_GATES
    if any(gate.status != "not-run" for gate in grade.gates):
        table([("GATE", "RESULT", "EVIDENCE"), *((titles[g.id], g.status, g.evidence) for g in grade.gates)])
        say()
    say(f"{run.id}{' (a demonstration)' * run.demonstration}: {verdict(grade)}")
    say(f"The grade and the logs are in {folder.path}")


def check_outputs(outputs: Sequence[Path]) -> None:
    from shellproof.grading.compare.render import renderer_for

    for output in outputs:
        renderer_for(output)
        if output.is_dir() or output.name in ("run.json", "grade.json"):
            raise InputError(f"{output} is a folder or a run's own file. Choose another --output.")


def show_comparison(
    runs_dir: Path, outputs: Sequence[Path], baseline: str | None = None, controls: Sequence[tuple[str, str]] = ()
) -> None:
    from shellproof.grading.compare.comparison import compare
    from shellproof.grading.compare.findings import DEMONSTRATION
    from shellproof.grading.compare.render import renderer_for
    from shellproof.report.compare.formats import percent, span

    runs = [(folder.read_run(), folder.read_grade()) for folder in RunFolder.all_in(runs_dir)]
    if not runs:
        raise InputError(f"{runs_dir} holds no runs. `shellproof tests prepare` makes one.")
    comparison = compare(runs, baseline, controls)
    for output in outputs:
        try:
            output.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Can't write {output}: {error.strerror}") from None
        write_atomically(output, renderer_for(output)(comparison).encode())
    if comparison.demonstration:
        say(DEMONSTRATION + "\n")
    rows = [
        (
            *(group.name, percent(group.rate), span(group.interval), str(group.cases), str(group.runs)),
            ", ".join(f"{cause} {count}" for cause, count in group.causes.items()),
        )
        for group in comparison.groups
    ]
    table([("GROUP", "RATE", "95% INTERVAL", "CASES", "RUNS", "FAILURES"), *rows])
    say()
    for line in (*(pair.finding for pair in comparison.pairs), *(each.finding for each in comparison.controls)):
        say(one_line(line, 800))
    for warning in comparison.warnings:
        say(f"warning: {one_line(warning, 800)}")
    for output in outputs:
        say(f"Wrote {output}")
