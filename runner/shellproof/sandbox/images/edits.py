"""Tests a checkout after an edit, without installing its dependencies again.

The first build keeps a record of the files that it was made from. A changed file that the build only copied is put into
each container in place of that copy. Any other change builds the package alone, in a layer on top.
"""

import dataclasses
import hashlib
import io
import json
import re
import tarfile
from dataclasses import dataclass

import msgspec

from shellproof.adapters.declaration import ChosenAdapter
from shellproof.sandbox.base import Announce
from shellproof.sandbox.container import read_image_file
from shellproof.sandbox.engine.client import Engine
from shellproof.sandbox.images.chain import OFFLINE_DOCKERFILE, Recipe, ensure_harness, harness_recipe, install_recipe
from shellproof.sandbox.images.source import PackageSource
from shellproof.sandbox.images.staging import Tree, install_tree

KEEP = "/opt/source"
SOURCE = "build/source/"
SETTINGS = "build/package.json"
MAX_RECORD_BYTES = 64 * 1024 * 1024
# These decide the dependencies, so a change to one starts afresh.
_MANIFEST = re.compile(r"(pyproject\.toml|setup\.(py|cfg)|requirements.*\.txt|package(-lock)?\.json)")
_INSTALL = b"RUN sh /build/install.sh"
_FROM = b"ARG BASE\nFROM ${BASE}\n"


class _Copy(msgspec.Struct, frozen=True):
    path: str
    mode: int
    has_version: bool


class _Record(msgspec.Struct, frozen=True):
    version: str
    files: dict[str, str]
    replaceable: dict[str, _Copy]


@dataclass(frozen=True)
class Edited:
    harness: Recipe
    # A tar archive to unpack over each container. It is empty where the image has every file as it is now.
    overlay: bytes = b""


def edited_harness(engine: Engine, adapter: ChosenAdapter, source: PackageSource, announce: Announce) -> Edited:
    """Builds the dependencies if they are missing. Raises InputError or LabError if that fails."""
    whole = install_recipe(adapter, install_tree(adapter, source))
    # An archive doesn't show its dependencies, and what a Dockerfile does after installing would have to be done again.
    if source.path in source.files or not whole.dockerfile.rstrip().endswith(b"\n" + _INSTALL):
        return Edited(harness_recipe(adapter, whole))
    rest = {name: data for name, data in whole.context.items() if not name.startswith(SOURCE)}
    manifests = {name: data for name, data in source.files.items() if _MANIFEST.fullmatch(name.rpartition("/")[2])}
    first = dataclasses.replace(whole, context=_inputs(rest, source.files), named_by=_inputs(rest, manifests))
    tag = ensure_harness(engine, adapter, first, announce)
    text = read_image_file(engine, tag, f"{KEEP}/record.json", MAX_RECORD_BYTES)
    record = msgspec.json.decode(text, type=_Record)
    changed = {name: data for name, data in source.files.items() if record.files.get(name) != _hash(data)}
    prepared = (adapter.folder / OFFLINE_DOCKERFILE).is_file()
    copied = {} if prepared else {name: data for name, data in changed.items() if _is_copied(name, data, record)}
    to_build = {name: data for name, data in changed.items() if name not in copied}
    # The first image's name doesn't say which state of the source it holds, so the names of those above it must.
    dockerfile = _FROM + f"LABEL shellproof.built-from={_hash(text)}\n".encode()
    layer = Recipe(f"{adapter.file.name}-edited", dockerfile, first, network=False)
    removed = sorted(record.files.keys() - source.files.keys())
    if to_build or removed:
        if not all(map(_is_unpackaged, [*to_build, *removed])):
            # The change may put a file elsewhere, or make another from it, so no copy can be trusted any more.
            to_build, copied = changed, {}
        dockerfile += b"COPY build /build\n" + _INSTALL + b"\n"
        context, title = _inputs(rest, to_build, removed), f"{adapter.file.name} from the changed source"
        layer = dataclasses.replace(layer, dockerfile=dockerfile, context=context, title=title, network=True)
    return Edited(harness_recipe(adapter, layer), _overlay(copied, record))


def _inputs(rest: Tree, files: Tree, removed: list[str] | None = None) -> Tree:
    settings = json.loads(rest[SETTINGS]) | {"keep": KEEP, "removed": removed or []}
    return rest | {SETTINGS: json.dumps(settings).encode()} | {SOURCE + name: data for name, data in files.items()}


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _is_copied(name: str, data: bytes, record: _Record) -> bool:
    """A build may read the package's version from a file that it also copies."""
    copy = record.replaceable.get(name)
    return copy is not None and (not copy.has_version or record.version.encode() in data)


def _is_unpackaged(name: str) -> bool:
    """Tests and documents, which change beside the code and don't decide what becomes of it."""
    return bool(re.search(r"(^|/)(tests?|docs?)/|(^|/)test_[^/]*\.py$|\.test\.[cm]?js$|\.(md|rst)$", name))


def _overlay(copied: Tree, record: _Record) -> bytes:
    if not copied:
        return b""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, data in sorted(copied.items()):
            # Its time stays 0, which no compiled copy of the old file has.
            member = tarfile.TarInfo(record.replaceable[name].path.lstrip("/"))
            member.size, member.mode = len(data), record.replaceable[name].mode & 0o777
            archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()
