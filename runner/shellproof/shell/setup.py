"""The harness and the sandbox of a run."""

from msgspec import Struct

from shellproof import __version__
from shellproof.adapters.capabilities import Capabilities
from shellproof.adapters.causes import DesignChoice
from shellproof.files.types import RULES, SandboxKind
from shellproof.sandbox.base import Installed


class Setup(Struct, frozen=True, kw_only=True):
    lab_version: str
    adapter: str
    mode: str | None
    shipped: bool
    from_source: bool
    package: str | None
    version: str
    upstream: str
    capabilities: Capabilities
    helpers: tuple[str, ...]
    notes: tuple[str, ...]
    by_design: tuple[DesignChoice, ...] = ()
    sandbox: SandboxKind
    engine: str | None
    image: str | None
    platform: str
    observer: str | None = None
    # Bundles from before this key were judged by the first rules.
    rules: int = 1

    @property
    def label(self) -> str:
        return f"{self.adapter}+{self.mode}" if self.mode else self.adapter


def describe_setup(installed: Installed) -> Setup:
    adapter = installed.adapter
    docker_notes = adapter.file.docker_notes if installed.sandbox == "docker" else ()
    return Setup(
        lab_version=__version__,
        adapter=adapter.file.name,
        mode=adapter.mode,
        shipped=adapter.shipped,
        from_source=adapter.source is not None,
        package=adapter.file.package.name if adapter.file.package else None,
        version=installed.version,
        upstream=adapter.file.upstream,
        capabilities=adapter.capabilities(installed.version),
        helpers=adapter.file.helpers,
        by_design=adapter.by_design(installed.version),
        notes=(*adapter.notes(installed.version), *docker_notes),
        sandbox=installed.sandbox,
        engine=installed.engine,
        image=installed.image,
        platform=installed.platform,
        rules=RULES,
    )
