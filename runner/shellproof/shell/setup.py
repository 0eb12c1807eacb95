"""The harness and the sandbox of a run."""

import functools
import hashlib

from msgspec import Struct

from shellproof import __version__
from shellproof.adapters.capabilities import Capabilities
from shellproof.adapters.causes import DesignChoice
from shellproof.files.types import RULES, SandboxKind
from shellproof.resources import PACKAGE
from shellproof.sandbox.base import Installed

# The code on the host that drives a harness or judges it. The code inside the sandbox is part of the image.
_DECIDING_CODE = ("adapters", "sandbox", "shell")
_ONLY_AROUND_A_RUN = {"discover", "doctor", "explore", "logs", "report", "script", "script_parts", "shrink"}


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
    # Which state of a checkout or an archive was tested.
    source: str = ""
    # A hash of the lab's own code and of the adapter's settings. A result is reused only where it is the same.
    lab_hash: str = ""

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
        source=installed.source,
        lab_hash=_lab_hash(installed),
    )


def _lab_hash(installed: Installed) -> str:
    adapter = installed.adapter
    declared = repr((adapter.settings(installed.version), adapter.file.limits, adapter.file.interpreter))
    return hashlib.sha256(_code_hash() + declared.encode(errors="replace")).hexdigest()[:16]


@functools.cache
def _code_hash() -> bytes:
    content = hashlib.sha256()
    for path in sorted(path for folder in _DECIDING_CODE for path in (PACKAGE / folder).rglob("*.py")):
        if _ONLY_AROUND_A_RUN.isdisjoint(path.relative_to(PACKAGE).parts):
            content.update(path.read_bytes())
    return content.digest()
