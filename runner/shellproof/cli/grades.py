"""Prints grades and comparisons, and turns grades into an exit status."""

import statistics
from collections.abc import Sequence
from pathlib import Path

import msgspec

from shellproof.cli.comparisons import show_report
from shellproof.cli.terminal import announce, say, table
from shellproof.compare.formats import percent
from shellproof.errors import InputError
from shellproof.files.escape import one_line, visible
from shellproof.files.secrets import Secrets
from shellproof.grading.cases.case import Case
from shellproof.grading.cases.version import Version
from shellproof.grading.hiding import hide_grade, hide_patch
from shellproof.grading.measures.validity import counted
from shellproof.grading.records import EFFECT_GATES, REQUIRED_GATES, Grade, GradedTest, RunRecord
from shellproof.grading.report.comparison import compare
from shellproof.grading.report.render import grade_report
from shellproof.grading.retrieval.context import retrieve, share_of_fix
from shellproof.grading.run.runs import RunFolder
from shellproof.grading.run.soundness import Soundness
from shellproof.sandbox.progress import reporting_stage

EXIT_STATUS = {"effective": 0, "failed": 1, "broken-case": 2, "lab-failure": 3}
MOST_TESTS_SHOWN = 20
MOST_PATCH_SHOWN = 20_000


def verdict(grade: Grade) -> str:
    if grade.outcome == "effective":
        ways = [gate.id for gate in grade.gates if gate.id in EFFECT_GATES and gate.status == "pass"]
        return f"valid and effective ({', '.join(ways)})"
    if grade.outcome == "failed":
        return f"failed ({grade.cause}): {one_line(grade.decided_by)}"
    return f"{grade.outcome.replace('-', ' ')}, not charged to the agent: {grade.decided_by}"


def _show_gates(grade: Grade) -> None:
    titles = REQUIRED_GATES | EFFECT_GATES
    if any(gate.status != "not-run" for gate in grade.gates):
        table([("GATE", "RESULT", "EVIDENCE"), *((titles[g.id], g.status, g.evidence) for g in grade.gates)])
        say()
    if grade.tests:
        _show_tests(grade.tests)
        say()


def _show_tests(tests: Sequence[GradedTest]) -> None:
    def count(found: Sequence[str] | None, noun: str) -> str:
        return "-" if found is None else counted(len(found), noun)

    # The tests that decided the grade come first, because a long list is cut short.
    ordered = sorted(
        tests, key=lambda t: (t.fixed == "passed", t.buggy == "passed", not (t.covers_alone or t.kills_alone))
    )
    rows = [
        (
            *(test.buggy or "-", test.fixed, "yes" if test.counts else "no"),
            *(count(test.covers_alone, "line"), count(test.kills_alone, "mutant"), test.id),
        )
        for test in ordered[:MOST_TESTS_SHOWN]
    ]
    table([("BUGGY", "FIXED", "COUNTS", "ALONE COVERS", "ALONE KILLS", "NEW TEST"), *rows])
    if len(tests) > MOST_TESTS_SHOWN:
        say(f"and {len(tests) - MOST_TESTS_SHOWN} more, which --json lists")
    for test in [test for test in ordered if test.problem][:MOST_TESTS_SHOWN]:
        say(f"  {one_line(test.problem if test.rejected_by else f'{test.id}: {test.problem}', 300)}")


def show_grade(run: RunRecord, grade: Grade, folder: RunFolder) -> None:
    _show_gates(grade)
    say(f"{run.id}{' (a demonstration)' * run.demonstration}: {verdict(grade)}")
    say(f"The grade (edition {grade.rules} of the rules) and the logs are in {folder.path}")


def show_new_case(case: Case) -> None:
    file = case.file
    facts = {
        "language": f"{file.language} {file.python}".strip(),
        "targets": ", ".join(file.targets),
        "tests": ", ".join(file.allowed_paths),
        "setup": "; ".join(line.removesuffix(" ||") for line in case.commands.setup.splitlines() if line[0] != " ")
        or "none",
    }
    say(f"Wrote {case.path}")
    for name, text in facts.items():
        say(f"  {name + ':':<10}{one_line(text, 600)}")
    say("The prompt is the commit's message. If that gives the fix away, put the bug report in its place.")


def show_soundness(name: str, soundness: Soundness, as_json: bool) -> None:
    if as_json:
        document = {"format": 1, "case": name, "sound": not soundness.problem, "problem": soundness.problem}
        grades = {"notes": soundness.notes, "gold": soundness.gold, "empty": soundness.empty}
        print(msgspec.json.encode(document | grades).decode())
        return
    if soundness.gold:
        _show_gates(soundness.gold)
    for title, grade in (("gold patch: ", soundness.gold), ("empty patch:", soundness.empty)):
        if grade:
            say(f"{title} {verdict(grade)}")
    for note in soundness.notes:
        say(f"note: {one_line(note, 800)}")
    say(f"{name} is not sound: {soundness.problem}" if soundness.problem else f"{name} is sound.")
    if soundness.folder:
        say(f"The grade and the logs are in {soundness.folder.path}")


def show_comparison(
    runs_dir: Path, outputs: Sequence[Path], baseline: str | None = None, controls: Sequence[tuple[str, str]] = ()
) -> bool:
    """Writes the outputs, prints the comparison, and returns whether any run counts in a rate."""
    folders = RunFolder.all_in(runs_dir)
    runs = [(folder.read_run(), folder.read_grade()) for folder in folders]
    # Earlier releases saved credentials in their grades.
    runs = [(run, grade and hide_grade(Secrets(), grade)) for run, grade in runs]
    if not runs:
        raise InputError(f"{runs_dir} holds no runs. `shellproof tests prepare` makes one.")
    patches = {
        run.id: _shown_patch(folder)
        for folder, (run, grade) in zip(folders, runs, strict=True)
        if outputs and grade and grade.outcome == "failed" and folder.patch.is_file()
    }
    return show_report(grade_report(compare(runs, baseline, controls), patches), outputs)


def _shown_patch(folder: RunFolder) -> str:
    text = visible(hide_patch(Secrets(), folder.patch.read_bytes()).decode(errors="replace"))
    return (
        text
        if len(text) <= MOST_PATCH_SHOWN
        else f"{text[:MOST_PATCH_SHOWN]}\n... The rest is in the run's patch.diff."
    )


def show_retrieval(cases: Sequence[Case], versions: Sequence[Version], as_json: bool) -> None:
    rows = []
    for case in cases:
        with reporting_stage(announce, f"{case.name}: searching the code"):
            found = [retrieve(case, version) for version in versions]
        rows.append([(share_of_fix(case, each), len(each.text.encode())) for each in found])
    if as_json:
        results = [
            {"case": case.name, "version": version.name, "retrieved": share, "bytes": size}
            for case, row in zip(cases, rows, strict=True)
            for version, (share, size) in zip(versions, row, strict=True)
        ]
        print(msgspec.json.encode({"format": 1, "results": results}).decode())
        return
    shares = [[share for share, _ in column if share is not None] for column in zip(*rows, strict=True)]
    table(
        [
            ("CASE", *(version.name for version in versions)),
            *((case.name, *(percent(share) for share, _ in row)) for case, row in zip(cases, rows, strict=True)),
            ("mean", *(percent(statistics.mean(each) if each else None) for each in shares)),
        ]
    )
    say("\nEach figure is the share of the fix's lines in that version's context. A case with no bug has none.")
