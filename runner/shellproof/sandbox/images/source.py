"""Reads what `--from-source` names: a checkout, a wheel, a source distribution or an npm tarball."""

import configparser
import email
import json
import re
import tarfile
import tomllib
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename

from shellproof.adapters.declaration import Package
from shellproof.errors import InputError
from shellproof.sandbox.images.checkout import Checkout
from shellproof.sandbox.images.npm_workspace import workspace_members
from shellproof.sandbox.images.own_output import is_own_output

MAX_SOURCE_BYTES = 300 * 1024 * 1024
# A small archive can unpack to any size, and finding its manifest means unpacking what comes before that.
MAX_UNPACKED_BYTES = 4 * MAX_SOURCE_BYTES
MAX_MANIFEST_BYTES = 1024 * 1024
_MANIFESTS = {"pypi": ("pyproject.toml", "setup.cfg", "setup.py"), "npm": ("package.json",)}
_ARCHIVES = {"pypi": "a wheel (.whl) or a source distribution (.tar.gz)", "npm": "a tarball from `npm pack` (.tgz)"}


@dataclass(frozen=True)
class PackageSource:
    files: dict[str, bytes]
    # The archive, or the package's folder, among the files.
    path: str
    # A checkout's latest version tag.
    tag: str | None = None
    commit: str = ""
    # The folders to build in an npm workspace, whose root is `path`. The package's own is the last.
    members: tuple[str, ...] = ()


def read_source(path: Path, package: Package) -> PackageSource:
    """The files to build `package` from. Raises InputError if the path doesn't hold that package."""
    try:
        return _read_checkout(path, package) if path.is_dir() else _read_archive(path, package)
    except OSError as error:
        raise InputError(f"{error.filename or path}: can't read it: {error.strerror or error}") from None


def _read_checkout(path: Path, package: Package) -> PackageSource:
    checkout = Checkout(path)
    names = checkout.names()
    inner = _package_folder(path, names, package)
    members = workspace_members(path, names, inner) if package.registry == "npm" else ()
    if members:
        # A member's build uses the tools and the settings at the root.
        inner = PurePosixPath()
    chosen = [name for name in names if name.is_relative_to(inner) and not is_own_output(path / name)]
    _check_size(path, sum((path / name).stat().st_size for name in chosen))
    # The place in the repository is kept, for builds that look for git a few folders up.
    files = {str(checkout.prefix / name): (path / name).read_bytes() for name in chosen}
    return PackageSource(files, str(checkout.prefix / inner), checkout.version_tag(), checkout.commit(), members)


def _package_folder(path: Path, names: list[PurePosixPath], package: Package) -> PurePosixPath:
    """The folder itself or, in a repository of several packages, the one below it that holds this package."""
    manifests, top = _MANIFESTS[package.registry], PurePosixPath()
    folders = sorted(
        {name.parent for name in names if name.name in manifests}, key=lambda each: (len(each.parts), each)
    )
    declared = {folder: _declared_name(path / folder, package, strict=folder == top) for folder in folders}
    matches = [folder for folder, name in declared.items() if name and _is_package(name, package)]
    # The root of an npm workspace often carries the name of the member that is published.
    members = [folder for folder in matches if not _is_private(path / folder, package)] or matches
    if len(members) > 1 and members[0] != top:
        raise InputError(f"{path}: several folders hold {package.name}: {members[0]}, {members[1]}. Name one of them.")
    if members:
        return members[0]
    if top not in declared:
        raise InputError(f"{path}: this isn't a checkout of {package.name}: it has no {manifests[0]}")
    if declared[top] is None and (path / "setup.py").is_file() and package.registry == "pypi":
        return top  # Only running it tells its name, so the installer checks that.
    raise _other_package(path, declared[top], package)


def _declared_name(folder: Path, package: Package, strict: bool) -> str | None:
    """A broken manifest further down is most likely test data, and is passed over."""
    for file in filter(Path.is_file, (folder / name for name in _MANIFESTS[package.registry])):
        try:
            if name := _name_in(file):
                return name
        except (ValueError, RecursionError, configparser.Error) as error:
            if strict:
                raise InputError(f"{file}: can't read the package's name: {error}") from None
    return None


def _name_in(file: Path) -> str | None:
    if file.name == "setup.py":
        return None
    if file.stat().st_size > MAX_MANIFEST_BYTES:
        raise ValueError(f"the file is over the limit of {MAX_MANIFEST_BYTES >> 20} MB")
    text = file.read_text(encoding="utf-8-sig")
    if file.name == "setup.cfg":
        parser = configparser.ConfigParser(interpolation=None)
        parser.read_string(text)
        return parser.get("metadata", "name", fallback=None)
    match json.loads(text) if file.name == "package.json" else tomllib.loads(text):
        case {"name": str(name)} | {"project": {"name": str(name)}} | {"tool": {"poetry": {"name": str(name)}}}:
            return name
    return None


def _is_private(folder: Path, package: Package) -> bool:
    return package.registry == "npm" and bool(json.loads((folder / "package.json").read_bytes()).get("private"))


def _read_archive(path: Path, package: Package) -> PackageSource:
    is_wheel = package.registry == "pypi" and path.suffix == ".whl"
    if not path.is_file() or not (is_wheel or path.name.endswith((".tgz", ".tar.gz"))):
        raise InputError(f"{path}: a source of {package.name} is a checkout, or {_ARCHIVES[package.registry]}")
    _check_size(path, path.stat().st_size)
    try:
        name, staged_as = _wheel_name(path) if is_wheel else (_tarball_name(path, package), "source.tar.gz")
    except (ValueError, RecursionError, EOFError, zlib.error, tarfile.TarError, zipfile.BadZipFile) as error:
        reason = str(error).partition("\n")[0].rstrip(":")
        raise InputError(f"{path}: this isn't {_ARCHIVES[package.registry]}: {reason}") from None
    if not name or not _is_package(name, package):
        raise _other_package(path, name, package)
    return PackageSource({staged_as: path.read_bytes()}, staged_as)


def _wheel_name(path: Path) -> tuple[str, str]:
    """The package's name, and the file's name without the ` (1)` that a browser gives to a second download."""
    zipfile.ZipFile(path).close()
    file_name = re.sub(r" ?\(\d+\)(?=\.whl$)", "", path.name)
    try:
        return parse_wheel_filename(file_name)[0], file_name
    except InvalidWheelFilename:
        raise ValueError("a wheel must keep the file name that it was built with") from None


def _tarball_name(path: Path, package: Package) -> str | None:
    manifest = "package.json" if package.registry == "npm" else "PKG-INFO"
    with tarfile.open(path) as archive:
        for member in archive:
            if member.offset_data + member.size > MAX_UNPACKED_BYTES:
                raise InputError(f"{path}: it unpacks to over the limit of {MAX_UNPACKED_BYTES >> 20} MB")
            if member.isfile() and PurePosixPath(member.name).parts[1:] == (manifest,):
                content = archive.extractfile(member)
                assert content
                data = content.read(MAX_MANIFEST_BYTES)
                if package.registry == "pypi":
                    return str(email.message_from_bytes(data).get("Name", ""))
                fields = json.loads(data)
                return str(fields.get("name", "")) if isinstance(fields, dict) else None
    raise ValueError(f"it has no {manifest}")


def _is_package(name: str, package: Package) -> bool:
    if package.registry == "npm":
        return name == package.name
    return canonicalize_name(name) == canonicalize_name(package.name)


def _other_package(path: Path, name: str | None, package: Package) -> InputError:
    holds = f"the package {name[:100]}" if name else "no named package"
    return InputError(f"{path}: this holds {holds}, but the adapter tests {package.name}")


def _check_size(path: Path, size: int) -> None:
    if size > MAX_SOURCE_BYTES:
        raise InputError(f"{path}: the source has {size >> 20} MB, over the limit of {MAX_SOURCE_BYTES >> 20} MB")
