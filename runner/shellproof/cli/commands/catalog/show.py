from pathlib import Path
from typing import Annotated

import msgspec
import typer
import yaml

from shellproof.adapters.causes import CAUSES
from shellproof.adapters.declaration import ChosenAdapter
from shellproof.adapters.loading import load_adapter, shipped_adapter_folders
from shellproof.cli.terminal import say
from shellproof.errors import InputError, suggestion
from shellproof.files.yaml_file import MAX_BYTES
from shellproof.resources import CAUSE_PAGES
from shellproof.shell.fixtures.loading import load_fixture, shipped_fixture_paths

app = typer.Typer()


@app.command()
def show(name: Annotated[str, typer.Argument(help="A fixture or an adapter, by name or path, or a cause.")]) -> None:
    """Show a fixture's contract, steps and checks, what an adapter declares, or how to fix a cause."""
    fixtures, adapters = shipped_fixture_paths(), shipped_adapter_folders()
    if name in fixtures or Path(name).is_file():
        path = fixtures.get(name, Path(name))
        load_fixture(path)
        # PyYAML's reader knows every encoding that the fixture could be loaded from. It ends the text with a NUL.
        text = yaml.reader.Reader(path.read_bytes()).prefix(MAX_BYTES).strip("\ufeff\0")
        say("\n".join(text.rstrip().splitlines()))
    elif name in adapters or Path(name).is_dir() or "@" in name or "+" in name:
        _show_adapter(load_adapter(name))
    elif name in CAUSES:
        say((CAUSE_PAGES / f"{CAUSES[name].page}.md").read_text(encoding="utf-8").rstrip())
    else:
        hint = suggestion(name, [*fixtures, *adapters, *CAUSES])
        raise InputError(f"No fixture or adapter is named {name!r}.{hint}")


def _show_adapter(adapter: ChosenAdapter) -> None:
    version = adapter.wanted_version or adapter.unpackaged_version
    say(f"{adapter.label} {version}: {adapter.file.description}")
    if package := adapter.file.package:
        say(f"package: {package.name} ({package.registry})")
    say("capabilities:")
    for key, value in msgspec.structs.asdict(adapter.capabilities(version)).items():
        shown = (", ".join(value) or "none") if isinstance(value, tuple) else str(value).lower()
        say(f"  {key}: {shown}")
    for name, mode in adapter.file.modes.items():
        say(f"mode {adapter.file.name}+{name}: {mode.description}")
    for note in (*adapter.notes(version), *adapter.file.docker_notes):
        say(f"note: {note}")
    for choice in adapter.by_design(version):
        say(f"by design, in {choice.fixture}: {choice.why} ({choice.source})")
