import math
import os
import secrets
import shlex
import shutil
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from shellproof.cli.comparisons import check_outputs
from shellproof.cli.options import JsonOption
from shellproof.cli.terminal import announce, say
from shellproof.errors import InputError, LabError
from shellproof.files.secrets import names_in
from shellproof.grading.cases.case import find_cases, load_case
from shellproof.grading.cases.version import load_version, load_versions
from shellproof.grading.patch.apply import read_patch
from shellproof.grading.records import AgentUsage, Grade
from shellproof.grading.report.render import TEMPLATES
from shellproof.grading.run.runs import RunFolder
from shellproof.guest.task.treediff import diff_stats

# What needs the `grading` extra is imported inside its command, so that `shellproof --help` works without the extra.
app = typer.Typer()
tests = typer.Typer(help="Grade the unit tests that an agent writes, and compare agent versions.", no_args_is_help=True)
app.add_typer(tests, name="tests")


def _finite(value: float | None) -> float | None:
    if value is not None and not math.isfinite(value):
        raise typer.BadParameter("it must be a finite number")
    return value


CASE_HELP = "A case's YAML file or folder, or the name of a shipped case."
VERSION_HELP = "A folder with a .github in it, or the name of a shipped version."
RUNS = Path("runs")
RunId = Annotated[str, typer.Option(help="The run's name, and its folder in the runs folder.")]
RunsDir = Annotated[Path, typer.Option(help="Where runs are kept.")]
AgentName = Annotated[str | None, typer.Option("--agent", help="Run this agent headless, such as copilot.")]
Model = Annotated[str | None, typer.Option(help="The model that the agent asks for.")]
Scripted = Annotated[bool, typer.Option("--scripted", help="Use the case's scripted model: no key, no network.")]
ModelScript = Annotated[Path | None, typer.Option(help="Use this scripted model.", exists=True, dir_okay=False)]
TimeLimit = Annotated[float, typer.Option(min=1, callback=_finite, help="Seconds that the agent may take.")]
Demonstration = Annotated[bool, typer.Option("--demonstration", help="Label it as no finding about any agent.")]
Tokens = Annotated[int | None, typer.Option(min=0, max=10**12, help="What the agent used, if you know it.")]
Spent = Annotated[float | None, typer.Option(min=0, callback=_finite, help="What the agent used, if you know it.")]
Outputs = Annotated[
    list[Path] | None, typer.Option("--output", "-o", help="A .csv, .json, .md or .html file. May be repeated.")
]


def _next_step(command: str, run_id: str, runs_dir: Path) -> str:
    elsewhere = [] if runs_dir == RUNS else ["--runs-dir", str(runs_dir)]
    return shlex.join(["shellproof", "tests", command, "--run-id", run_id, *elsewhere])


@tests.command()
def new_case(
    repo: Annotated[Path, typer.Option(help="A local clone of the project.")],
    commit: Annotated[str, typer.Option(help="A commit that fixes a bug and adds or changes tests.")],
    out: Annotated[Path | None, typer.Option(help="The folder to write. Default: cases/PROJECT-COMMIT.")] = None,
    name: Annotated[str, typer.Option(help="The case's name. Default: PROJECT-COMMIT.")] = "",
    python: Annotated[str, typer.Option(help="The Python version. Default: one from the commit's time.")] = "",
    debian_jars: Annotated[
        bool, typer.Option("--debian-jars", help="Take Java libraries from Debian, and don't ask Maven or Gradle.")
    ] = False,
) -> None:
    """Make a case from a bug-fix commit. The commit's own tests become its hidden gold patch."""
    from shellproof.cli import grades
    from shellproof.grading.new_case.folder import case_from_commit

    case = case_from_commit(repo, commit, out, name, python, debian_jars)
    grades.show_new_case(case)
    folder = str(out or os.path.relpath(case.path.parent))
    say(f"\nNext: {shlex.join(['shellproof', 'tests', 'check', '--case', folder])}")


@tests.command()
def check(case: Annotated[str, typer.Option(help=CASE_HELP)], json: JsonOption = False) -> None:
    """Grade a case's gold patch and an empty one. Exit status: 0 the case is sound; 1 it isn't."""
    from shellproof.cli import grades
    from shellproof.grading.measures.grader import Grader
    from shellproof.grading.run.soundness import check_case

    loaded = load_case(case)
    with Grader(announce) as grader:
        soundness = check_case(loaded, grader)
    grades.show_soundness(loaded.name, soundness, json)
    raise typer.Exit(1 if soundness.problem else 0)


@tests.command()
def prepare(
    case: Annotated[str, typer.Option(help=CASE_HELP)],
    agent_version: Annotated[str, typer.Option(help=VERSION_HELP)],
    run_id: RunId,
    runs_dir: RunsDir = RUNS,
    group: Annotated[str, typer.Option(help="The group to compare it in. Default: the version's name.")] = "",
    agent: AgentName = None,
    model: Model = None,
    scripted: Scripted = False,
    model_script: ModelScript = None,
    time_limit: TimeLimit = 1800,
    demonstration: Demonstration = False,
) -> None:
    """Make a clean workspace with the version's .github and a task file. With --agent, also run the agent."""
    from shellproof.grading.measures.grader import Grader
    from shellproof.grading.run import workflow
    from shellproof.grading.run.agent import Agent, run_agent

    folder, loaded, version = RunFolder.named(runs_dir, run_id), load_case(case), load_version(agent_version)
    if not agent and (scripted or model_script or model):
        raise InputError("--scripted, --model-script and --model need --agent.")
    headless = Agent(agent, model, time_limit, scripted, model_script) if agent else None
    if headless:
        headless.script_for(loaded, version)
    run = workflow.new_run(run_id, loaded, version, group, demonstration or bool(headless and headless.is_scripted))
    workflow.prepare(folder, loaded, version, run)
    if headless:
        try:
            patch = run_agent(folder, loaded, version, headless, announce)
        except BaseException:
            # The agent never started, so the id stays free for the corrected command.
            if not (folder.path / "agent").exists():
                shutil.rmtree(folder.path, ignore_errors=True)
            raise
        run = folder.read_run()
        say(f"{run.agent} ran{' on a scripted model' * headless.is_scripted}, and {run.agent_note}.")
        if workflow.real_patch(folder, loaded) is None:
            announce("Its diff holds credentials, which aren't saved, so it is graded now.")
            with folder.locked(), Grader(announce) as grader:
                grade = workflow.evaluate(folder, loaded, grader, patch)
            if not grade.is_charged:
                raise LabError(f"The diff couldn't be graded: {grade.decided_by}")
        say(f"Its diff is {folder.patch}\nNext: {_next_step('evaluate', run_id, runs_dir)}")
    else:
        say(f"Open {folder.workspace} in your editor, and have the agent do the task in TASK.md.")
        say(f"Then: {_next_step('capture', run_id, runs_dir)}")


@tests.command()
def capture(
    run_id: RunId,
    runs_dir: RunsDir = RUNS,
    case: Annotated[str | None, typer.Option(help="Where the run's case is now, if it has moved.")] = None,
    input_tokens: Tokens = None,
    output_tokens: Tokens = None,
    seconds: Spent = None,
    cost: Spent = None,
) -> None:
    """Save the workspace's diff: with new files, and without those that prepare put there."""
    from shellproof.grading.run import workflow

    folder = RunFolder.existing(runs_dir, run_id)
    with folder.locked():
        run = folder.read_run()
        # A headless agent works on a copy, and its diff is saved when it ends.
        patch = folder.patch.read_bytes() if run.agent else workflow.capture(folder, workflow.case_of(run, case))
        usage = AgentUsage(input_tokens=input_tokens, output_tokens=output_tokens, seconds=seconds, cost=cost)
        workflow.note_usage(folder, usage)
    files, insertions, deletions = diff_stats(patch)
    size = f"{files} file{'s' * (files != 1)}, +{insertions} -{deletions}" if files else "nothing has changed"
    say(f"Saved {folder.patch}: {size}\nNext: {_next_step('evaluate', run_id, runs_dir)}")


@tests.command()
def evaluate(
    run_id: Annotated[str | None, typer.Option(help="The run to grade. With --patch, it may be a new one.")] = None,
    runs_dir: RunsDir = RUNS,
    patch: Annotated[Path | None, typer.Option(help="Grade a patch that was made elsewhere.")] = None,
    case: Annotated[str | None, typer.Option(help=f"{CASE_HELP} Needed for a new run.")] = None,
    agent_version: Annotated[str | None, typer.Option(help="For a new run: the version that made it.")] = None,
    group: Annotated[str, typer.Option(help="For a new run: the group to compare it in.")] = "",
    demonstration: Demonstration = False,
    again: Annotated[bool, typer.Option("--again", help="Grade a graded run anew, as after mending its case.")] = False,
    json: JsonOption = False,
) -> None:
    """Grade a run's patch in fresh containers. Exit status: 0 it counts; 1 it doesn't; 2 broken case; 3 lab failure."""
    from shellproof.cli import grades
    from shellproof.grading.measures.grader import Grader
    from shellproof.grading.run import workflow

    given = read_patch(patch) if patch else None
    if patch and given and names_in(text := given.decode(errors="replace")) and patch.with_name("run.json").is_file():
        raise InputError(f"{patch} lacks the values of {', '.join(names_in(text))}. Give the real patch.")
    if given is not None and case and not (run_id and RunFolder.named(runs_dir, run_id).exists()):
        loaded, version = load_case(case), load_version(agent_version) if agent_version else None
        folder = RunFolder.named(runs_dir, run_id or f"{loaded.name}.{secrets.token_hex(4)}")
        new = workflow.new_run(folder.path.name, loaded, version, group, demonstration)
        workflow.adopt_patch(folder, new, given, loaded)
    elif run_id:
        folder = RunFolder.existing(runs_dir, run_id)
        loaded = workflow.case_of(folder.read_run(), case)
        version = load_version(agent_version) if agent_version else None
        workflow.check_same_run(folder, workflow.new_run(run_id, loaded, version, group, demonstration), bool(group))
    else:
        raise InputError("Name a run with --run-id, or give --patch and --case.")
    with folder.locked(), Grader(announce) as grader:
        if given is not None:
            if folder.has_other_patch(given):
                raise InputError(f"{folder.path} has another patch, which is never overwritten. Make a new run.")
            workflow.save_patch(folder, given, loaded)
        grade = folder.read_grade()
        if grade and grade.is_charged and not again:
            announce("This run is graded already; --again grades it anew.")
        else:
            grade = workflow.evaluate(folder, loaded, grader, given)
    if json:
        print(msgspec.json.encode({"run": folder.path.name, **msgspec.structs.asdict(grade)}).decode())
    else:
        grades.show_grade(folder.read_run(), grade, folder)
    raise typer.Exit(grades.EXIT_STATUS[grade.outcome])


@tests.command()
def compare(
    runs_dir: RunsDir = RUNS,
    output: Outputs = None,
    baseline: Annotated[str | None, typer.Option(help="The group to beat. Default: current, or the first.")] = None,
    control: Annotated[
        list[str] | None, typer.Option(help="CONTROL=GROUP: the first matches the second's amount of context.")
    ] = None,
) -> None:
    """Compare groups of runs: rates, paired differences, causes of failure and cost. Exit status 3: none is graded."""
    from shellproof.cli import grades

    controls = [(name, of) for name, _, of in (each.partition("=") for each in control or ())]
    if not all(name and of for name, of in controls):
        raise InputError("--control takes CONTROL=GROUP, as in padded=graph.")
    check_outputs(output or (), TEMPLATES)
    if not grades.show_comparison(runs_dir, output or (), baseline, controls):
        raise LabError("Nothing was judged: none of these runs has a grade that counts.")


@tests.command()
def run(
    case: Annotated[list[str], typer.Option(help=f"{CASE_HELP} Or a folder of cases. May be repeated.")],
    agent_version: Annotated[list[str], typer.Option(help=f"{VERSION_HELP} Or a folder of them. May be repeated.")],
    agent: AgentName = None,
    patches: Annotated[Path | None, typer.Option(help="In place of an agent: VERSION/CASE.REPEAT.diff files.")] = None,
    repeat: Annotated[int, typer.Option(min=1, max=1000, help="Runs of each case for each version.")] = 1,
    jobs: Annotated[int | None, typer.Option("--jobs", "-j", min=1, max=64, help="How many run at once.")] = None,
    runs_dir: RunsDir = RUNS,
    output: Outputs = None,
    model: Model = None,
    scripted: Scripted = False,
    model_script: ModelScript = None,
    time_limit: TimeLimit = 1800,
    demonstration: Demonstration = False,
) -> None:
    """Run and grade every case for every version, then compare. Run it again to resume."""
    from shellproof.cli import grades
    from shellproof.grading.measures.grader import Grader
    from shellproof.grading.run import batch
    from shellproof.grading.run.agent import Agent

    source = Agent(agent, model, time_limit, scripted, model_script) if agent else patches
    if source is None or (agent and patches):
        raise InputError("Say where the patches come from: either --agent or --patches.")
    cases = [load_case(path) for path in find_cases(case)]
    trials = batch.plan(cases, load_versions(agent_version), repeat, runs_dir, source, demonstration)
    check_outputs(output or (), TEMPLATES, batch.inputs_of(trials) if output else ())
    numbers = iter(range(1, len(trials) + 1))

    def show(trial: batch.PlannedRun, grade: Grade, earlier: bool) -> None:
        say(f"[{next(numbers)}/{len(trials)}] {trial.run.id}{' (kept)' * earlier}: {grades.verdict(grade)}")

    try:
        with Grader(announce) as grader:
            results = batch.run_all(trials, grader, jobs or grader.default_jobs(cases), show)
    except KeyboardInterrupt:
        announce("Interrupted. The finished runs are kept, and the same command resumes.")
        raise
    say()
    grades.show_comparison(runs_dir, output or ())
    raise typer.Exit(max((grades.EXIT_STATUS[each.outcome] for each in results if not each.is_charged), default=0))


@tests.command()
def retrieval(
    case: Annotated[list[str], typer.Option(help=f"{CASE_HELP} Or a folder of cases. May be repeated.")],
    agent_version: Annotated[list[str], typer.Option(help=f"{VERSION_HELP} Or a folder of them. May be repeated.")],
    json: JsonOption = False,
) -> None:
    """Show how much of the code that each case's fix touches is in each version's context. It needs no agent."""
    from shellproof.cli import grades

    grades.show_retrieval([load_case(path) for path in find_cases(case)], load_versions(agent_version), json)


@tests.command()
def swt_bench(
    instances: Annotated[Path, typer.Option(help="SWT-bench's or SWE-bench's instances, as JSONL.")],
    predictions: Annotated[list[Path], typer.Option(help="Predictions, as JSONL. May be repeated.")],
    repos: Annotated[
        Path, typer.Option(help="A folder of clones: OWNER/NAME, OWNER__NAME or NAME.", exists=True, file_okay=False)
    ],
    runs_dir: RunsDir = RUNS,
    json: JsonOption = False,
) -> None:
    """Grade SWT-bench predictions, and report its fail-to-pass measure beside ours. Run it again to resume."""
    from shellproof.cli.swt_bench import grade_predictions

    raise typer.Exit(grade_predictions(instances, predictions, repos, runs_dir, json))
