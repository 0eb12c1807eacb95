"""Finds and reads adapters."""

import re
from pathlib import Path

import msgspec

from shellproof.load.yaml_file import YamlFile
from shellproof.model.adapter import Adapter, AdapterFile, overlay
from shellproof.model.errors import InputError, suggestion
from shellproof.resources import IMAGES

# A version reaches pip and npm, where other characters would make it a range, a URL or an option.
_VERSION = re.compile(r"[0-9A-Za-z][0-9A-Za-z.+_-]{0,63}")
_MODE_AND_VERSION = re.compile(r"(?P<place>.*?)(?:\+(?P<mode>[^/\\+@]*))?(?:@(?P<version>[^/\\@]*))?", re.DOTALL)


def shipped_adapter_folders() -> dict[str, Path]:
    return {path.parent.name: path.parent for path in sorted(IMAGES.glob("*/adapter.yaml"))}


def shipped_adapters() -> list[Adapter]:
    return [load_adapter(name) for name in shipped_adapter_folders()]


def load_adapter(spec: str, source: Path | None = None) -> Adapter:
    """`NAME[+MODE][@VERSION]`, where NAME may be the path of an adapter folder."""
    shipped = shipped_adapter_folders()
    parts = _MODE_AND_VERSION.fullmatch(spec)
    assert parts
    place, mode, version = (spec, None, None) if Path(spec).is_dir() else parts.group("place", "mode", "version")
    folder = shipped.get(place, Path(place))
    if not place or not (folder / "adapter.yaml").is_file():
        if place and folder.is_dir():
            raise InputError(f"{folder}: an adapter folder needs an adapter.yaml")
        hint = suggestion(place, shipped) or " `shellproof list adapters` shows them all."
        raise InputError(f"No adapter or adapter folder is named {place!r}.{hint}")
    file = _read(folder / "adapter.yaml")
    if not (folder / "adapter.py").is_file():
        raise InputError(f"{folder}: an adapter folder needs an adapter.py")
    if mode is not None and mode not in file.modes:
        hint = suggestion(mode, file.modes) or f" Its modes: {', '.join(file.modes) or 'none'}."
        raise InputError(f"{file.name} has no mode {mode!r}.{hint}")
    if version is not None and file.package is None:
        raise InputError(f"{file.name} installs no package, so it has no version {version!r}.")
    if version is not None and not _VERSION.fullmatch(version):
        raise InputError(f"{version!r} isn't a version. Give an exact one, such as {file.name}@1.2.3, or @latest.")
    folder = folder.resolve()
    return Adapter(
        file=file, folder=folder, shipped=folder in shipped.values(), mode=mode, version=version, source=source
    )


def _read(path: Path) -> AdapterFile:
    document = YamlFile(path)
    file = document.load(AdapterFile)
    for section, variants in (("modes", file.modes), ("versions", file.versions)):
        for name, variant in variants.items():
            try:
                overlay(file.capabilities, variant)
            except msgspec.ValidationError as error:
                raise document.error((section, name, "capabilities"), str(error)) from None
    for wanted in file.versions:
        from packaging.specifiers import InvalidSpecifier, SpecifierSet

        try:
            SpecifierSet(wanted)
        except InvalidSpecifier:
            raise document.error(("versions", wanted), f"{wanted!r} isn't a version range such as '<1.2'") from None
    for index, pattern in enumerate(file.helpers):
        try:
            re.compile(pattern)
        except re.error as error:
            raise document.error(("helpers", index), f"not a regular expression: {error}") from None
    return file
