import contextlib
import os
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from shellproof.cli import options
from shellproof.cli.terminal import announce, say
from shellproof.model.errors import InputError

app = typer.Typer(
    name="task", help="Run an agent on a task, and keep its diff, plans and API traffic.", no_args_is_help=True
)


@app.command()
def run(
    config: Annotated[Path, typer.Argument(help="The task file, or a folder with a config.yaml.")],
    agent: Annotated[str | None, typer.Option(help="A name from the file's `agents`.")] = None,
    prompt: Annotated[str | None, typer.Option(help="Run headless with this prompt.")] = None,
    prompt_file: Annotated[Path | None, typer.Option(help="Run headless with this file's prompt.")] = None,
    time_limit: Annotated[
        float | None, typer.Option("--time-limit", "--timeout", help="Seconds. Default: 1800 when headless.")
    ] = None,
    model_script: Annotated[Path | None, typer.Option(help="Answer from this script. Needs no key.")] = None,
    replay: Annotated[Path | None, typer.Option(help="Answer from this flow file. Needs no key.")] = None,
    settings: Annotated[Path | None, typer.Option(help="A folder with the agent's own configuration.")] = None,
    model: Annotated[str | None, typer.Option(help="The model that the agent asks for.")] = None,
    network: Annotated[
        Literal["open", "model-only"] | None,
        typer.Option(help="Default: the file's; model-only with a script or a replay."),
    ] = None,
    web_port: Annotated[int | None, typer.Option(min=0, max=65535, help="For mitmweb's page; 0 takes any.")] = None,
    agent_source: Annotated[Path | None, typer.Option(help="The binary or checkout of an agent such as vix.")] = None,
    out: Annotated[Path | None, typer.Option(help="Default: results/AGENT/TIMESTAMP beside the task file.")] = None,
    json: options.JsonOption = False,
) -> None:
    """Run an agent in a throwaway container: headless with a prompt, or else in a terminal.

    Exit status 1 means that the agent failed, met the time limit, got no answer or departed from the recording.
    """
    import msgspec

    from shellproof.load.yaml_file import read_text
    from shellproof.tasks.file import load_task
    from shellproof.tasks.live_output import LiveOutput
    from shellproof.tasks.run import TaskRun
    from shellproof.tasks.setup import MAX_PROMPT_BYTES, Options, make_setup
    from shellproof.tasks.summary import summary

    if prompt is not None and prompt_file:
        raise InputError("Give --prompt or --prompt-file, not both.")
    if time_limit is not None and not 0 < time_limit <= 30 * 86400:
        raise InputError("--time-limit takes a number of seconds, above 0 and up to 30 days.")
    chosen = Options(
        agent=agent,
        prompt=read_text(prompt_file, MAX_PROMPT_BYTES) if prompt_file else prompt,
        time_limit=time_limit,
        model_script=model_script,
        replay=replay,
        settings=settings,
        out=out,
        model=model,
        network=network,
        web_port=web_port,
        source=agent_source,
    )
    setup = make_setup(load_task(config), chosen)
    stream = sys.stderr if json else sys.stdout
    output = LiveOutput(stream, setup.agent.file.show)
    task_run = TaskRun(setup, _announce, output.feed)
    record = task_run.perform()
    output.close()
    try:
        say("\n" + summary(record, task_run.folder), stream)
        if json:
            print(
                msgspec.json.encode(msgspec.to_builtins(record) | {"results": str(task_run.folder)}).decode(),
                flush=True,
            )
    except OSError:
        # The terminal or the pipe is gone, and run.json has it all. Python would try to flush again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    raise typer.Exit(record.exit_status)


def _announce(news: str) -> None:
    with contextlib.suppress(OSError):
        announce(news)


@app.command()
def verify(results: Annotated[Path, typer.Argument(help="The results folder of a task run.")]) -> None:
    """Check a run's artifacts against the checksums in its run.json, and show its summary again."""
    from shellproof.tasks.record import read_record
    from shellproof.tasks.summary import summary

    say(summary(read_record(results), results))
    say("Verified: the checksums hold.")
