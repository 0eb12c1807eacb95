from typing import Annotated, Literal

import typer

from shellproof.adapters.loading import shipped_adapters
from shellproof.cli import options
from shellproof.cli.terminal import table
from shellproof.shell.fixtures.loading import shipped_fixtures
from shellproof.shell.report.documents import to_json

app = typer.Typer()


@app.command("list")
def list_things(
    what: Annotated[Literal["fixtures", "adapters"], typer.Argument()], json: options.JsonOption = False
) -> None:
    """List the shipped fixtures or adapters."""
    rows: list[dict[str, str | list[str]]]
    if what == "fixtures":
        rows = [{"name": each.name, "level": each.level, "contract": each.contract} for each in shipped_fixtures()]
    else:
        rows = [
            {
                "name": each.file.name,
                "version": each.wanted_version or each.unpackaged_version,
                "kind": each.file.kind,
                "platform": each.file.capabilities.platform,
                "modes": list(each.file.modes),
                "description": each.file.description,
            }
            for each in shipped_adapters()
        ]
    if json:
        print(to_json(**{what: rows}))
    else:
        cells = [[each if isinstance(each, str) else ", ".join(each) for each in row.values()] for row in rows]
        table([[key.upper() for key in rows[0]], *cells])
