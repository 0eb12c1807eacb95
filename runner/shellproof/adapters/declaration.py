"""An adapter folder's declaration, and one chosen version and mode of it."""

from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from shellproof import __version__
from shellproof.adapters.capabilities import Capabilities
from shellproof.adapters.causes import DesignChoice, KnownFault
from shellproof.adapters.task import TaskSettings
from shellproof.files.types import Name, Strict

# Stands for "no mode" where modes are listed.
DEFAULT_MODE = "default"
# The oldest Python on which the guest runs.
OLDEST_PYTHON = "3.11"


class Package(Strict, frozen=True, kw_only=True):
    registry: Literal["pypi", "npm", "conda-forge"]
    name: str
    version: str
    # The oldest release that the adapter is known to work with. Older ones are still tried.
    oldest: Annotated[str, Meta(pattern=r"^[0-9]+(\.[0-9]+)*$")] | None = None
    # Further requirements to install; `{version}` in one stands for the harness's version.
    also: tuple[str, ...] = ()
    # Whether npm may run the install scripts of the package and its dependencies.
    install_scripts: bool = True
    # The oldest Python that the package supports, which a standalone script asks for.
    python: Annotated[str, Meta(pattern=r"^3\.[0-9]+$")] = OLDEST_PYTHON


class Variant(Strict, frozen=True, kw_only=True):
    """What differs in one mode of a harness, or in a range of its versions."""

    description: str = ""
    capabilities: dict[str, Any] = {}
    settings: dict[str, Any] = {}
    notes: tuple[str, ...] = ()
    # Whether this mode can be chosen together with others that say so too. An adapter's code must be ready for that.
    combines: bool = False


class Limits(Strict, frozen=True, kw_only=True):
    memory_mb: Annotated[int, Meta(ge=64)] = 1024
    processes: Annotated[int, Meta(ge=32)] = 256


IssuePart = Literal[
    "summary", "version", "platform", "script", "steps", "expected", "actual", "last-good", "regression", "evidence"
]


class IssueField(Strict, frozen=True, kw_only=True):
    """One field of the project's own bug template: its heading, and the fixed text and parts of a report under it."""

    heading: Annotated[str, Meta(min_length=1, max_length=200)]
    text: Annotated[str, Meta(max_length=500)] = ""
    holds: tuple[IssuePart, ...] = ()

    @property
    def is_short(self) -> bool:
        """Whether its answer fits on the heading's own line."""
        return set(self.holds) <= {"version", "platform", "last-good", "regression"}


class AdapterFile(Strict, frozen=True, kw_only=True):
    """The contents of adapter.yaml. docs/adapters.md explains each key."""

    format: Literal[1]
    name: Name
    description: str
    kind: Literal["reference", "library", "protocol", "agent"] = "library"
    upstream: str = ""
    package: Package | None = None
    base: Literal["python", "node"] = "python"
    interpreter: tuple[str, ...] = ()
    capabilities: Capabilities = Capabilities()
    settings: dict[str, Any] = {}
    helpers: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    docker_notes: tuple[str, ...] = ()
    limits: Limits = Limits()
    weight: Annotated[int, Meta(ge=1, le=8)] = 1
    modes: dict[Name, Variant] = {}
    versions: dict[str, Variant] = {}
    by_design: tuple[DesignChoice, ...] = ()
    known_faults: tuple[KnownFault, ...] = ()
    issue_form: tuple[IssueField, ...] = ()
    task: TaskSettings | None = None


class ChosenAdapter(Struct, frozen=True, kw_only=True):
    """An adapter as the user chose it: `NAME[+MODE...][@VERSION]`, or a folder in place of the name."""

    file: AdapterFile
    folder: Path
    shipped: bool
    # Several modes are joined with `+`, in the order of adapter.yaml, so that one choice has one name.
    mode: str | None = None
    version: str | None = None
    source: Path | None = None

    @property
    def is_data(self) -> bool:
        """Whether adapter.yaml says all, with no adapter.py."""
        return not (self.folder / "adapter.py").is_file()

    @property
    def modes(self) -> tuple[str, ...]:
        return split_modes(self.mode)

    @property
    def label(self) -> str:
        return f"{self.file.name}+{self.mode}" if self.mode else self.file.name

    @property
    def wanted_version(self) -> str | None:
        """For messages: a version, `latest` or `from source`."""
        if self.source:
            return "from source"
        return self.version or (self.file.package.version if self.file.package else None)

    @property
    def unpackaged_version(self) -> str:
        """What stands for the version when the adapter installs no package."""
        return __version__ if self.shipped else "unversioned"

    def reach(self, release: str) -> str:
        """A sentence on a release that failed to install or to answer. It is empty for the pinned one."""
        package = self.file.package
        if package is None or self.source or release == package.version:
            return ""
        oldest = package.oldest or package.version
        if _in_range(release, f"<{oldest}"):
            return (
                f"The adapter doesn't reach back to {self.file.name} {release}: its oldest known release is {oldest}."
            )
        known = f"works with releases from {oldest}, and" if package.oldest else "names no older release, and"
        return f"This is {self.file.name} {release}. The adapter {known} is made for {package.version}."

    def variants(self, installed: str) -> list[Variant]:
        by_version = [variant for wanted, variant in self.file.versions.items() if _in_range(installed, wanted)]
        return [*by_version, *(self.file.modes[mode] for mode in self.modes)]

    def capabilities(self, installed: str) -> Capabilities:
        declared = self.file.capabilities
        for variant in self.variants(installed):
            declared = overlay(declared, variant)
        return declared

    def settings(self, installed: str) -> dict[str, Any]:
        merged = dict(self.file.settings)
        for variant in self.variants(installed):
            lines = merged.get("lines", {}) | variant.settings.get("lines", {})
            merged |= variant.settings | ({"lines": lines} if "lines" in variant.settings else {})
        return merged

    def notes(self, installed: str) -> tuple[str, ...]:
        return (*self.file.notes, *(note for variant in self.variants(installed) for note in variant.notes))

    def by_design(self, installed: str) -> tuple[DesignChoice, ...]:
        """The documented choices that are declared for this version and mode."""
        return tuple(each for each in self.file.by_design if self._applies(each, installed))

    def known_faults(self, installed: str) -> tuple[KnownFault, ...]:
        return tuple(each for each in self.file.known_faults if self._applies(each, installed))

    def _applies(self, entry: DesignChoice | KnownFault, installed: str) -> bool:
        in_mode = not entry.modes or any(mode in entry.modes for mode in self.modes or (DEFAULT_MODE,))
        return in_mode and (not entry.versions or _in_range(installed, entry.versions))


def split_modes(mode: str | None) -> tuple[str, ...]:
    """The names in `tui+sandbox`; none for None."""
    return tuple(mode.split("+")) if mode else ()


def overlay(declared: Capabilities, variant: Variant) -> Capabilities:
    return msgspec.convert(msgspec.structs.asdict(declared) | variant.capabilities, Capabilities)


def _in_range(installed: str, wanted: str) -> bool:
    # Imported late: few adapters have version ranges, and every run pays for start-up.
    from packaging.specifiers import SpecifierSet
    from packaging.version import InvalidVersion, Version

    try:
        # npm's pre-release tags aren't all valid in Python's scheme; the release they lead to decides.
        release = Version(installed.split("-")[0])
    except InvalidVersion:
        return False
    return SpecifierSet(wanted).contains(release, prereleases=True)
