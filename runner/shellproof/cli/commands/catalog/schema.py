from typing import Annotated, Literal

import typer

from shellproof.shell.fixtures.schema import json_schema

app = typer.Typer()


@app.command()
def schema(what: Annotated[Literal["fixture", "adapter", "profile"], typer.Argument()] = "fixture") -> None:
    """Print the JSON Schema of a fixture, adapter.yaml or a profile, for completion in an editor."""
    print(json_schema(what), end="")
