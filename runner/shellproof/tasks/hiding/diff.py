"""Hides credentials in a diff. Its hunks keep their line counts, so git still reads it."""

import base64
import bz2
import contextlib
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator

from shellproof.files.secrets import Secrets, names_in
from shellproof.tasks.hiding.text import hide_lines

_MAX_UNPACKED_BYTES = 256 * 1024 * 1024
_MOST_LAYERS = 3


def hide_diff(secrets: Secrets, diff: Iterable[bytes]) -> Iterator[bytes]:
    """Takes a diff's lines, and yields each file's part. A binary file with a credential in it is left out."""
    lines: list[bytes] = []
    for line in diff:
        if line.startswith(b"diff --git ") and lines:
            yield _hide_file(secrets, lines)
            lines = []
        lines.append(line)
    yield _hide_file(secrets, lines)


def names_in_binary(secrets: Secrets, data: bytes, layers: int = _MOST_LAYERS) -> list[str]:
    """The names of the credentials in a binary file, or in the files that are packed into it."""
    text = b"\n".join(re.findall(rb"[\t -~]{6,}", data)).decode()
    names = [name for name in names_in(secrets.hide(text)) if f"[secret:{name}]" not in text]
    for inner in _unpacked(data) if layers else ():
        names += names_in_binary(secrets, inner, layers - 1)
    return names


def _hide_file(secrets: Secrets, lines: list[bytes]) -> bytes:
    start = next((at for at, line in enumerate(lines) if line.rstrip() == b"GIT binary patch"), len(lines))
    if names := [name for data in _binary_hunks(lines[start + 1 :]) for name in names_in_binary(secrets, data)]:
        markers = " ".join(f"[secret:{name}]" for name in dict.fromkeys(names))
        # git skips a line between two files that it doesn't know.
        return f"Left out, since it holds {markers}: ".encode() + secrets.hide_bytes(lines[0])
    # The hashes in a header look like keys.
    places = [at for at in range(start) if not lines[at].startswith(b"index ")]
    for at, line in zip(places, hide_lines(secrets, [lines[at] for at in places], margin=1), strict=True):
        lines[at] = line
    return b"".join(lines)


def _binary_hunks(lines: list[bytes]) -> Iterator[bytes]:
    """The new content and the old. Each is packed with zlib, and spelt in base 85 after a letter for the length."""
    for hunk in re.split(rb"(?m)^(?:literal|delta) \d+\s", b"".join(lines))[1:]:
        with contextlib.suppress(ValueError, zlib.error):
            packed = b"".join(base64.b85decode(line[1:]) for line in hunk.split())
            yield zlib.decompressobj().decompress(packed, _MAX_UNPACKED_BYTES)


def _unpacked(data: bytes) -> Iterator[bytes]:
    with contextlib.suppress(OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.error):
        if data.startswith((b"\x1f\x8b", b"x\x01", b"x\x9c", b"x\xda")):
            yield zlib.decompressobj(zlib.MAX_WBITS + 32).decompress(data, _MAX_UNPACKED_BYTES)
        elif data.startswith(b"BZh"):
            yield bz2.BZ2Decompressor().decompress(data, _MAX_UNPACKED_BYTES)
        elif data.startswith(b"\xfd7zXZ"):
            yield lzma.LZMADecompressor().decompress(data, _MAX_UNPACKED_BYTES)
        elif data.startswith(b"PK\x03\x04"):
            room = _MAX_UNPACKED_BYTES
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                for member in archive.infolist():
                    with archive.open(member) as file:
                        yield (inner := file.read(room))
                    room -= len(inner)
