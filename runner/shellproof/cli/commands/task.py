from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import typer

from shellproof.cli import options, task_runs
from shellproof.cli.terminal import announce, say
from shellproof.errors import InputError, LabError
from shellproof.files.access import write_output
from shellproof.files.escape import visible
from shellproof.files.yaml_file import read_text
from shellproof.tasks.load.file import MAX_PROMPT_BYTES
from shellproof.tasks.load.loading import load_task
from shellproof.tasks.load.setup import Options, make_setup, options_for
from shellproof.tasks.record import read_record
from shellproof.tasks.report.loading import open_run
from shellproof.tasks.report.outputs import check_output
from shellproof.tasks.run.batch import Batch
from shellproof.tasks.run.summary import summary
from shellproof.tasks.run.terminal import has_terminal
from shellproof.tasks.traffic.atif import as_atif
from shellproof.tasks.traffic.text import as_text
from shellproof.tasks.verify.check import check_task

app = typer.Typer(name="task", help="Run agents on tasks, judge their work, and compare them.", no_args_is_help=True)

CONFIG_HELP = "A task file, a folder with a config.yaml, or a Harbor task's folder."
ResultsArgument = Annotated[Path, typer.Argument(help="The results folder of a task run.")]
NetworkOption = Annotated[
    Literal["open", "model-only", "host"] | None,
    typer.Option(help="Default: the file's; model-only with a script or a replay. host opens this machine's loopback."),
]


@app.command()
def run(
    configs: Annotated[list[Path], typer.Argument(metavar="CONFIG...", help=CONFIG_HELP)],
    agent: Annotated[
        list[str] | None,
        typer.Option(
            "--agent", "-a", help="A name from the file's `agents`, or a type if it has none. May be repeated."
        ),
    ] = None,
    repeat: Annotated[int | None, typer.Option(min=1, max=1000, help="Runs of each task by each agent.")] = None,
    jobs: Annotated[int, typer.Option("--jobs", "-j", min=1, max=64, help="How many run at once.")] = 1,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the latest batch, or that in --out.")] = False,
    interactive: Annotated[
        bool, typer.Option("--interactive", help="Open a terminal, in spite of the task's prompt.")
    ] = False,
    prompt: Annotated[str | None, typer.Option(help="Run headless with this prompt.")] = None,
    prompt_file: Annotated[Path | None, typer.Option(help="Run headless with this file's prompt.")] = None,
    time_limit: Annotated[
        float | None, typer.Option("--time-limit", "--timeout", help="Seconds. Default: 1800 when headless.")
    ] = None,
    model_script: Annotated[Path | None, typer.Option(help="Answer from this script. Needs no key.")] = None,
    scripted: Annotated[bool, typer.Option("--scripted", help="Answer from each task's own script.yaml.")] = False,
    replay: Annotated[Path | None, typer.Option(help="Answer from this flow file. Needs no key.")] = None,
    settings: Annotated[Path | None, typer.Option(help="A folder with the agent's own configuration.")] = None,
    model: Annotated[str | None, typer.Option(help="The model that the agent asks for.")] = None,
    provider: Annotated[str | None, typer.Option(help="The API, for an agent that can use several.")] = None,
    network: NetworkOption = None,
    web_port: Annotated[int | None, typer.Option(min=0, max=65535, help="For mitmweb's page; 0 takes any.")] = None,
    agent_source: Annotated[Path | None, typer.Option(help="The binary or checkout of an agent such as vix.")] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="Default: results/AGENT/TIME beside the task file, or results/tasks/TIME for many."),
    ] = None,
    json: options.JsonOption = False,
) -> None:
    """Run agents on tasks, each run in a throwaway container: headless with a prompt, or else in a terminal.

    Exit status 1 means that a task wasn't solved, or that an agent failed, met the time limit or departed from the
    recording. 3 means that the lab or the model's provider failed, or that the verifier gave no verdict.
    """
    many = len(configs) > 1 or len(agent or ()) > 1 or repeat is not None or resume
    if prompt is not None and prompt_file:
        raise InputError("Give --prompt or --prompt-file, not both.")
    if scripted and (model_script or replay):
        raise InputError("Give only one of --scripted, --model-script and --replay.")
    if interactive and (many or prompt is not None or prompt_file):
        raise InputError("--interactive takes one task and one agent, and no prompt.")
    if time_limit is not None and not 0 < time_limit <= 30 * 86400:
        raise InputError("--time-limit takes a number of seconds, above 0 and up to 30 days.")
    chosen = Options(
        prompt=read_text(prompt_file, MAX_PROMPT_BYTES) if prompt_file else prompt,
        time_limit=time_limit,
        model_script=model_script,
        replay=replay,
        settings=settings,
        model=model,
        provider=provider,
        network=network,
        web_port=web_port,
        source=agent_source,
    )
    tasks = [load_task(config) for config in configs]
    if many:
        batch = Batch(tasks, agent or (), repeat or 1, chosen, out or task_runs.batch_folder(resume), scripted)
        raise typer.Exit(task_runs.run_batch(batch, jobs, json))
    chosen = options_for(tasks[0], chosen, headless=not (interactive or has_terminal()), scripted=scripted)
    chosen = replace(chosen, agent=agent[0] if agent else None, out=out, prompt=None if interactive else chosen.prompt)
    raise typer.Exit(task_runs.run_one(make_setup(tasks[0], chosen), json))


@app.command()
def check(
    config: Annotated[Path, typer.Argument(help=CONFIG_HELP)],
    network: NetworkOption = None,
    json: options.JsonOption = False,
) -> None:
    """Show that a task fails untouched, and passes with its solution. Exit status 1 means that it doesn't."""
    found = check_task(load_task(config), announce, network)
    if json:
        print(msgspec.json.encode(found).decode())
    else:
        task_runs.show_check(found)
    raise typer.Exit(0 if found.sound else 1)


@app.command()
def rejudge(
    runs: Annotated[
        list[Path], typer.Argument(metavar="RUN...", help="Results folders, or folders with runs below them.")
    ],
    config: Annotated[
        list[Path] | None,
        typer.Option(help="The task. May be repeated. Default: the file that each run was made from."),
    ] = None,
    json: options.JsonOption = False,
) -> None:
    """Judge saved runs again, as after a verifier was mended. No model is asked, and the earlier verdicts are kept.

    Exit status 1 means that a run isn't solved. 3 means that one has no verdict, or couldn't be judged again.
    """
    raise typer.Exit(task_runs.rejudge_runs(runs, [load_task(each) for each in config or ()], json))


@app.command()
def compare(
    folders: Annotated[list[Path], typer.Argument(help="Results folders, or folders with runs anywhere below them.")],
    output: Annotated[
        list[Path] | None, typer.Option("--output", "-o", help="A .html, .csv or .json file. May be repeated.")
    ] = None,
    json: options.JsonOption = False,
) -> None:
    """Compare agents: solved rate, time, turns, tokens, cost, diff size and leftovers.

    Exit status 3 means that no run has a verdict.
    """
    if not task_runs.show_comparison(folders, output or (), json):
        raise LabError("Nothing was judged: none of these runs has a verdict.")


@app.command()
def transcript(
    results: ResultsArgument,
    format: Annotated[Literal["text", "atif"], typer.Option(help="atif is Harbor's trajectory format.")] = "text",
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Default: standard output.")] = None,
) -> None:
    """Print a run's conversation: prompts, answers, tool calls and their results."""
    saved = open_run(results)
    if not saved.turns:
        raise InputError(f"{results}: {saved.problem or 'the agent asked the model nothing'}")
    if output:
        check_output(output, saved.files)
    text = (
        as_atif(saved.record, saved.turns).decode()
        if format == "atif"
        else visible(as_text(saved.turns, saved.record.prices))
    )
    if output:
        write_output(output, text)
    else:
        print(text, end="")


@app.command()
def verify(results: ResultsArgument) -> None:
    """Check a run's artifacts against the checksums in its run.json, and show its summary again."""
    say(summary(record := read_record(results), results))
    if not record.checksums:
        raise LabError("Nothing was verified: run.json names no file.")
    say("Verified: the checksums hold.")
