"""One module per command. Each defines a Typer application named `app`."""
