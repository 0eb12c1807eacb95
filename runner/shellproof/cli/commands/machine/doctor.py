import typer

from shellproof.cli.terminal import table
from shellproof.sandbox.doctor.diagnosis import diagnose

app = typer.Typer()


@app.command()
def doctor() -> None:
    """Check that this machine can run the lab, and say what to do if it can't."""
    findings = list(diagnose())
    rows = [["", "WHAT", "FOUND"]]
    for each in findings:
        rows.append(["PROBLEM" if not each.good else "note" if each.fix else "ok", each.what, each.found])
        if each.fix:
            rows.append(["", "", f"-> {each.fix}"])
    table(rows)
    raise typer.Exit(0 if all(each.good for each in findings) else 3)
