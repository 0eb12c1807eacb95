"""Writes and reads evidence bundles. A bundle may be a stranger's file: reading one runs and unpacks nothing."""

import gzip
import hashlib
import io
import tarfile
import zlib
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import IO, TypeVar, cast

import msgspec
import yaml

from shellproof.errors import InputError
from shellproof.files.access import write_atomically
from shellproof.files.records import decode_record, pretty_json
from shellproof.files.results import require_results
from shellproof.shell.fixtures.fixture import Fixture
from shellproof.shell.session.recorder import decode_history, encode_history
from shellproof.shell.verdicts.result import BUNDLE_FORMAT, Bundle, Manifest, Result

SUFFIX = ".tar.gz"
MAX_UNPACKED_BYTES = 100 * 1024 * 1024
MAX_MEMBERS = 1000
MAX_NAME_LENGTH = 1000

MANIFEST, RESULT, HISTORY, REPORT = "manifest.json", "result.json", "history.jsonl", "report.md"
# The fixture is kept twice: as JSON for the judge, and as YAML to read and to run again.
FIXTURE, FIXTURE_YAML = "fixture.json", "fixture.yaml"
# The fixture's profile once more, as a file that --profile takes.
PROFILE_YAML = "profile.yaml"

T = TypeVar("T")


def fixture_yaml(fixture: Fixture) -> str:
    return _as_yaml(fixture)


def _as_yaml(record: object) -> str:
    plain = msgspec.json.decode(msgspec.json.encode(record))
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    return str(yaml.dump(plain, Dumper=dumper, sort_keys=False, allow_unicode=True, width=120))


def write_bundle(path: Path, bundle: Bundle, report: str, files: Mapping[str, str]) -> None:
    """Writes the bundle, with its report, further `files` and checksums. Raises LabError if it can't."""
    members = {
        RESULT: pretty_json(bundle.result),
        REPORT: report.encode(),
        FIXTURE: pretty_json(bundle.fixture),
        FIXTURE_YAML: fixture_yaml(bundle.fixture).encode(),
        HISTORY: encode_history(bundle.history),
    }
    if profile := bundle.fixture.profile:
        members[PROFILE_YAML] = _as_yaml({"format": 1} | msgspec.to_builtins(profile)).encode()
    members |= {name: text.encode() for name, text in sorted(files.items()) if name not in (MANIFEST, *members)}
    checksums = {name: hashlib.sha256(data).hexdigest() for name, data in members.items()}
    manifest = msgspec.structs.replace(bundle.manifest, checksums=checksums, seal=_seal(pretty_json(bundle.manifest)))
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=6) as archive:
        for name, data in ({MANIFEST: pretty_json(manifest)} | members).items():
            # A new TarInfo has no owner, so the user's name stays out of the bundle.
            member = tarfile.TarInfo(f"{path.name.removesuffix(SUFFIX)}/{name}")
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    write_atomically(path, packed.getvalue())


def _seal(manifest: bytes) -> str:
    plain = {key: value for key, value in msgspec.json.decode(manifest).items() if key not in ("checksums", "seal")}
    return hashlib.sha256(msgspec.json.encode(plain, order="sorted")).hexdigest()


def read_bundle(path: Path) -> Bundle:
    """The bundle at `path`. Raises InputError if it is damaged, changed, too large or of a newer format."""
    members = read_members(path)
    return Bundle(
        manifest=_decode(path, members, MANIFEST, Manifest),
        fixture=_decode(path, members, FIXTURE, Fixture),
        history=decode_history(members[HISTORY], f"{path}: {HISTORY}"),
        result=_decode(path, members, RESULT, Result),
    )


def read_members(path: Path) -> dict[str, bytes]:
    """Every file of a bundle by its name below the top folder, once the format and the checksums are right."""
    members = _unpack(path)
    manifest = _decode(path, members, MANIFEST, Manifest)
    if manifest.seal and manifest.seal != _seal(members[MANIFEST]):
        raise InputError(f"{path}: {MANIFEST!r} doesn't match its own checksum; the bundle was changed")
    checksums = manifest.checksums
    for name in sorted({*checksums, *members, RESULT, FIXTURE, HISTORY} - {MANIFEST}):
        if name not in members:
            raise InputError(f"{path}: {name[:200]!r} is missing")
        if hashlib.sha256(members[name]).hexdigest() != checksums.get(name):
            raise InputError(f"{path}: {name!r} doesn't match the manifest's checksums; the bundle was changed")
    return members


def _decode(path: Path, members: Mapping[str, bytes], name: str, record: type[T]) -> T:
    if name not in members:
        raise InputError(f"{path}: not a shellproof bundle: it has no {name}")
    # Only the manifest has a format number, and that stands for the whole bundle.
    return decode_record(members[name], f"{path}: {name}", record, BUNDLE_FORMAT)


class _Bounded:
    """Counts unpacked bytes below tarfile, which would read a huge extended header whole."""

    def __init__(self, stream: gzip.GzipFile, path: Path) -> None:
        self._stream, self._path = stream, path
        self._room = MAX_UNPACKED_BYTES

    def claim(self, size: int) -> None:
        if size > self._room:
            raise InputError(f"{self._path}: it unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20} MB")

    def read(self, size: int) -> bytes:
        data = self._stream.read(size)
        self.claim(len(data))
        self._room -= len(data)
        return data


def _unpack(path: Path) -> dict[str, bytes]:
    members: dict[str, bytes] = {}
    tops: set[str] = set()
    try:
        with gzip.open(path) as unzipped:
            bounded = _Bounded(unzipped, path)
            with tarfile.open(fileobj=cast(IO[bytes], bounded), mode="r|", bufsize=256 * 1024) as archive:
                for count, member in enumerate(archive, start=1):
                    if count > MAX_MEMBERS:
                        raise InputError(f"{path}: it has more than the limit of {MAX_MEMBERS} files")
                    top, name = _checked_name(path, member)
                    tops.add(top)
                    if len(tops) > 1 or name in members:
                        raise InputError(f"{path}: entry {member.name!r} is doubled or outside the one top folder")
                    if content := archive.extractfile(member):
                        bounded.claim(member.size)
                        members[name] = content.read()
            # Gzip checks its own checksum only at the end of the stream, so read up to there.
            while bounded.read(256 * 1024):
                pass
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"{path}: can't read it: {error.strerror}") from None
    except (OSError, EOFError, tarfile.TarError, zlib.error, ValueError, RecursionError) as error:
        raise InputError(f"{path}: not a whole .tar.gz file: {error}") from None
    return members


def _checked_name(path: Path, member: tarfile.TarInfo) -> tuple[str, str]:
    if len(member.name) > MAX_NAME_LENGTH:
        raise InputError(f"{path}: an entry's name is over the limit of {MAX_NAME_LENGTH} characters")
    parts = PurePosixPath(member.name).parts
    if not parts or member.name.startswith("/") or ".." in parts or "\\" in member.name or ":" in parts[0]:
        raise InputError(f"{path}: entry {member.name!r} points outside the bundle's folder")
    if not (member.isdir() or member.isreg()) or member.issparse():
        raise InputError(f"{path}: entry {member.name!r} is a link or a special file")
    return parts[0], "/".join(parts[1:])


def find_bundles(path: Path) -> list[Path]:
    """The bundle at `path`, or all those below it."""
    if path.exists() and not path.is_dir():
        return [path]
    return require_results(path, f"*{SUFFIX}", f"no bundle ({SUFFIX}) in this folder")
