from typing import Annotated

import typer

from shellproof.cli.terminal import say
from shellproof.sandbox.engine.client import Engine
from shellproof.sandbox.engine.ownership import sweep
from shellproof.sandbox.images.chain import remove_images
from shellproof.sandbox.local_env import remove_environments

app = typer.Typer()


@app.command()
def clean(
    everything: Annotated[bool, typer.Option("--all", help="Also end the containers of runs under way.")] = False,
    images: Annotated[bool, typer.Option("--images", help="Also remove built images and local environments.")] = False,
) -> None:
    """Remove the containers that dead runs left. Results are never touched."""
    if images:
        say(f"Removed {remove_environments()} local environment(s).")
    engine = Engine()
    say(f"Removed {sweep(engine, everything)} container(s).")
    if images:
        say(f"Removed {remove_images(engine)} image(s).")
