"""The harness and the sandbox of a run."""

from msgspec import Struct

from shellproof.adapters.capabilities import Capabilities
from shellproof.adapters.causes import DesignChoice
from shellproof.files.types import SandboxKind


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
