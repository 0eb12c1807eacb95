from typing import Annotated

import typer

from shellproof.cli.terminal import say
from shellproof.sandbox.engine.client import Engine
from shellproof.sandbox.engine.ownership import sweep
from shellproof.sandbox.images.removal import list_layers, remove_layers, stale_layers, total_bytes
from shellproof.sandbox.local_env import remove_environments
from shellproof.shell.fixtures.loading import shipped_fixtures

app = typer.Typer()


@app.command()
def clean(
    everything: Annotated[bool, typer.Option("--all", help="Also end the containers of runs under way.")] = False,
    stale: Annotated[
        bool, typer.Option("--stale", help="Also remove the images that no current adapter uses.")
    ] = False,
    images: Annotated[bool, typer.Option("--images", help="Also remove built images and local environments.")] = False,
) -> None:
    """Remove the containers that dead runs left. Results are never touched."""
    if images:
        say(f"Removed {remove_environments()} local environment(s).")
    engine = Engine()
    say(f"Removed {sweep(engine, everything)} container(s).")
    if images or stale:
        layers = list_layers(engine)
        parts = (each.profile.image_part for each in shipped_fixtures() if each.profile)
        profiles = {each.summary(): each for each in parts}.values()
        chosen = [each for each in layers.values() if each.is_ours] if images else stale_layers(layers, profiles)
        removed, left = remove_layers(engine, chosen, layers), total_bytes(list_layers(engine))
        say(f"Removed {removed} image(s).")
        say(f"That freed {max(0, total_bytes(layers) - left) >> 20:,} MB. The lab's images now take {left >> 20:,} MB.")
