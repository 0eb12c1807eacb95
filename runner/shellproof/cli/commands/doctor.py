import typer

from shellproof.cli.terminal import table

app = typer.Typer()


@app.command()
def doctor() -> None:
    """Check that this machine can run the lab, and say what to do if it can't."""
    from shellproof.sandbox.diagnosis import diagnose

    findings = list(diagnose())
    table([["", "WHAT", "FOUND"], *(["ok" if each.good else "PROBLEM", each.what, each.found] for each in findings)])
    raise typer.Exit(0 if all(each.good for each in findings) else 3)
