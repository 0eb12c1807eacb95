"""Finds and reads adapters."""

import itertools
import os
import re
from pathlib import Path

import msgspec

from shellproof.adapters.causes import CAUSES
from shellproof.adapters.declaration import DEFAULT_MODE, AdapterFile, ChosenAdapter, overlay
from shellproof.adapters.description_rules import compiled, with_checked_settings
from shellproof.errors import InputError, suggestion
from shellproof.files.yaml_file import YamlFile, read_text
from shellproof.resources import IMAGES

# A version reaches pip and npm, where other characters would make it a range, a URL or an option.
_VERSION = re.compile(r"[0-9A-Za-z][0-9A-Za-z.+_-]{0,63}")
_PACKAGE_NAME = re.compile(r"(@[\w.-]+/)?\w[\w.-]*", re.ASCII)
_PLACE_AND_VERSION = re.compile(r"(?P<place>.*?)(?:@(?P<version>[^/\\@]*))?", re.DOTALL)
_LAST_MODE = re.compile(r"(?P<place>.*)\+(?P<mode>[^/\\+@]*)", re.DOTALL)


def shipped_adapter_folders() -> dict[str, Path]:
    return {path.parent.name: path.parent for path in sorted(IMAGES.glob("*/adapter.yaml"))}


def describes_agent(folder: Path) -> bool:
    """Whether the folder says how its agent starts in a task run, in a task.yaml or in its adapter.yaml."""
    declaration = folder / "adapter.yaml"
    return (folder / "task.yaml").is_file() or (
        declaration.is_file() and _read(declaration, draft=True).task is not None
    )


def shipped_adapters() -> list[ChosenAdapter]:
    return [load_adapter(name) for name in shipped_adapter_folders()]


def load_adapter(spec: str, source: Path | None = None, *, draft: bool = False) -> ChosenAdapter:
    """`NAME[+MODE...][@VERSION]`, where NAME may be the path of an adapter folder.

    With `draft`, an adapter that has no adapter.py may still lack what `discover` finds out.
    """
    shipped = shipped_adapter_folders()
    place, modes, version = _split(spec)
    folder = shipped.get(place, Path(place))
    if not place or not (folder / "adapter.yaml").is_file():
        if place and folder.is_dir():
            raise InputError(f"{folder}: an adapter folder needs an adapter.yaml")
        hint = suggestion(place, shipped) or " `shellproof list adapters` shows them all."
        raise InputError(f"No adapter or adapter folder is named {place!r}.{hint}")
    file = _read(folder / "adapter.yaml", draft)
    # People also write the modes after the version. Any other `+` there is part of the version, as in 1.0+local.
    while version and (last := _LAST_MODE.fullmatch(version)) and last["mode"] in file.modes:
        version, modes = last["place"], [*modes, last["mode"]]
    mode = _joined_modes(file, modes)
    if version is not None and file.package is None:
        raise InputError(f"{file.name} installs no package, so it has no version {version!r}.")
    if version is not None and not _VERSION.fullmatch(version):
        raise InputError(f"{version!r} isn't a version. Give an exact one, such as {file.name}@1.2.3, or @latest.")
    if source is not None:
        source = _checked_source(source, file, folder, version)
    folder = folder.resolve()
    return ChosenAdapter(
        file=file, folder=folder, shipped=folder in shipped.values(), mode=mode, version=version, source=source
    )


def _split(spec: str) -> tuple[str, list[str], str | None]:
    """The name or folder, the modes and the version. A folder's own name may hold `+` and `@`."""
    if Path(spec).is_dir():
        return spec, [], None
    parts = _PLACE_AND_VERSION.fullmatch(spec)
    assert parts
    place = parts["place"]
    modes: list[str] = []
    while not Path(place, "adapter.yaml").is_file() and (last := _LAST_MODE.fullmatch(place)):
        place, modes = last["place"], [last["mode"], *modes]
    return place, modes, parts["version"]


def _joined_modes(file: AdapterFile, modes: list[str]) -> str | None:
    for mode in modes:
        if mode not in file.modes:
            hint = suggestion(mode, file.modes) or f" Its modes: {', '.join(file.modes) or 'none'}."
            raise InputError(f"{file.name} has no mode {mode!r}.{hint}")
    chosen = [mode for mode in file.modes if mode in modes]
    if len(chosen) > 1 and (alone := [mode for mode in chosen if not file.modes[mode].combines]):
        raise InputError(f"The mode {alone[0]!r} of {file.name} doesn't combine with another mode.")
    return "+".join(chosen) or None


def _check_modes_that_combine(document: YamlFile, file: AdapterFile) -> None:
    """If two of them set one key differently, the later would win, and a result would name a mode that was off."""
    combining = [(name, mode) for name, mode in file.modes.items() if mode.combines]
    for (first_name, first), (name, mode) in itertools.combinations(combining, 2):
        for section in ("capabilities", "settings"):
            for key, value in getattr(mode, section).items():
                if getattr(first, section).get(key, value) != value:
                    problem = f"the mode {first_name!r} gives `{key}` another value, so the two can't both combine"
                    raise document.error(("modes", name, section, key), problem)


def _check_range(document: YamlFile, place: tuple[str | int, ...], wanted: str) -> None:
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    try:
        SpecifierSet(wanted)
    except InvalidSpecifier:
        raise document.error(place, f"{wanted!r} isn't a version range such as '<1.2'") from None


def _check_entries(document: YamlFile, file: AdapterFile, key: str) -> None:
    """Fixtures and checks aren't looked up: an entry may be about a fixture of the user's own."""
    for index, entry in enumerate(getattr(file, key)):
        if entry.versions:
            _check_range(document, (key, index, "versions"), entry.versions)
        if entry.cause and entry.cause not in CAUSES:
            problem = f"no cause is named {entry.cause!r}.{suggestion(entry.cause, CAUSES)}"
            raise document.error((key, index, "cause"), problem)
        known = (DEFAULT_MODE, *file.modes)
        for mode in (mode for modes in entry.modes for mode in modes.split("+") if mode not in known):
            raise document.error((key, index, "modes"), f"no mode is named {mode!r}.{suggestion(mode, known)}")


def _checked_source(source: Path, file: AdapterFile, folder: Path, version: str | None) -> Path:
    if file.package is None:
        raise InputError(f"{file.name} installs no package, so a source has nothing to replace.")
    if file.package.registry == "conda-forge":
        raise InputError(f"{file.name} comes from conda-forge, and only a package from PyPI or npm can have a source.")
    if version is not None:
        raise InputError(f"A source has its own version. Leave out @{version}.")
    # Otherwise the published package would run, and the report would say that it was the source.
    if (dockerfile := folder / "Dockerfile").is_file() and "/build/install.sh" not in read_text(dockerfile):
        raise InputError(f"{dockerfile}: to install a source, it must run `sh /build/install.sh`")
    # No shell expands the tilde in `--from-source=~/code`.
    source = Path(os.path.expanduser(source))
    if not os.path.exists(source):
        raise InputError(f"{source}: no such checkout, wheel or tarball")
    return Path(os.path.abspath(source))


def _read(path: Path, draft: bool) -> AdapterFile:
    document = YamlFile(path)
    file = document.load(AdapterFile)
    if package := file.package:
        if not _PACKAGE_NAME.fullmatch(package.name):
            raise document.error(("package", "name"), f"{package.name!r} isn't a package's name")
        if not _VERSION.fullmatch(package.version):
            raise document.error(("package", "version"), f"{package.version!r} isn't an exact version, such as 1.2.3")
        if package.registry == "npm" and file.base != "node" and not path.with_name("Dockerfile").is_file():
            raise document.error(("package", "registry"), "a package from npm needs `base: node`")
        if package.registry == "conda-forge" and not path.with_name("Dockerfile").is_file():
            raise document.error(("package", "registry"), "a package from conda-forge needs a Dockerfile to install it")
        if package.registry != "npm" and not package.install_scripts:
            raise document.error(("package", "install_scripts"), "only a package from npm has install scripts")
    if not file.capabilities.cwd:
        raise document.error(("capabilities", "cwd"), "`cwd` needs isolated, sticky or both")
    for section, variants in (("modes", file.modes), ("versions", file.versions)):
        for name, variant in variants.items():
            try:
                if not overlay(file.capabilities, variant).cwd:
                    raise document.error((section, name, "capabilities"), "`cwd` needs isolated, sticky or both")
            except msgspec.ValidationError as error:
                raise document.error((section, name, "capabilities"), str(error)) from None
    _check_modes_that_combine(document, file)
    for key in ("by_design", "known_faults"):
        _check_entries(document, file, key)
    for wanted in file.versions:
        _check_range(document, ("versions", wanted), wanted)
    for index, pattern in enumerate(file.helpers):
        compiled(document, ("helpers", index), pattern)
    return file if path.with_name("adapter.py").is_file() else with_checked_settings(document, file, draft)
