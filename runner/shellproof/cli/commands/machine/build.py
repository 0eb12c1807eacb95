import typer

from shellproof.adapters.loading import load_adapter
from shellproof.cli import options
from shellproof.cli.terminal import announce, say
from shellproof.sandbox.choice import Installer

app = typer.Typer()


@app.command()
def build(
    adapter: options.AdaptersOption, sandbox: options.SandboxOption = "auto", from_source: options.SourceOption = None
) -> None:
    """Build adapters' images ahead of time. After that, their runs need no network."""
    installer = Installer(sandbox, announce)
    for each in [load_adapter(spec, from_source) for spec in adapter]:
        installed = installer.install(each, shipped_fixtures=True)
        place = f"image {installed.image[7:19]}" if installed.image else "the local cache"
        say(f"{each.label} {installed.version} is ready in {place}")
