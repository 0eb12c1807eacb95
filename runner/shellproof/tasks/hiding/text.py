"""Hides credentials in logs and bodies. JSON stays JSON, and a credential may be escaped or split over events."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence

from shellproof.files.secret_shapes import is_secret_setting
from shellproof.files.secrets import Secrets

_CONTENT = r'(?:[^"\\\x00-\x1f]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+'
_STRING = re.compile(rf'(?<!\\)"({_CONTENT})"')
# A key whose values are the pieces of one streamed text, or the number of the block that they belong to.
_DELTA = re.compile(
    rf'"(?:(\w{{0,20}}(?i:text|thinking|json|content|arguments|delta|reasoning|refusal|output))": ?"({_CONTENT})"'
    r'|index": ?(\d+))'
)
_PUNCTUATION = re.compile(r'(?:[\s"\[\]{}:,]|true|false|null|(?<![\d.])[\d.]{1,5}(?![\d.]))*+')


def hide_text(secrets: Secrets, data: bytes) -> bytes:
    text = _hide_deltas(secrets, data.decode(errors="surrogateescape"))
    # Quotes count as part of what lies between the strings, so every second piece is a string's content.
    pieces = _STRING.sub('"\ud800\\1\ud800"', text).split("\ud800")
    plain = [_decoded(piece) if number % 2 else piece for number, piece in enumerate(pieces)]
    # Once decoded, a value with a quote in it would seem to end there.
    for key, between, value in zip(plain[1::2], plain[2::2], plain[3::2], strict=False):
        if '"' in value and between.strip('" ') == ":" and is_secret_setting(key, value, literal=False):
            secrets.add(key, value)
    for number, (before, after) in enumerate(zip(plain, _hide_pieces(secrets, plain), strict=True)):
        # A find may run on from one string into the next. The keys and the punctuation between them stay.
        if after == before or (not number % 2 and _PUNCTUATION.fullmatch(before)):
            continue
        if not number % 2:
            pieces[number] = after
        elif after or not plain[number + 1].startswith('":'):
            pieces[number] = json.dumps(after)[1:-1]
    return "".join(pieces).encode(errors="surrogateescape")


def hide_lines(secrets: Secrets, lines: Sequence[bytes], margin: int = 0) -> list[bytes]:
    """Returns as many lines, even for a key of several. The first `margin` bytes of each are no part of the text."""
    bodies = [line[margin:].rstrip(b"\r\n") for line in lines]
    hidden = hide_apart(secrets, [body.decode(errors="surrogateescape") for body in bodies], "\n")
    return [
        line[:margin] + text.encode(errors="surrogateescape") + line[margin + len(body) :]
        for line, body, text in zip(lines, bodies, hidden, strict=True)
    ]


def hide_apart(secrets: Secrets, texts: Sequence[str], separator: str) -> list[str]:
    """Hides what is in the texts when they are read as one, with the separator between them."""
    return _hide_pieces(secrets, [piece for text in texts for piece in (text, separator)])[::2]


def _hide_deltas(secrets: Secrets, text: str) -> str:
    streams: dict[tuple[str, str], list[re.Match[str]]] = defaultdict(list)
    index = ""
    for found in _DELTA.finditer(text):
        if found[1]:
            streams[found[1], index].append(found)
        index = found[3] or index
    changes = []
    for stream in (each for each in streams.values() if len(each) > 1):
        plain = [_decoded(found[2]) for found in stream]
        hidden = zip(stream, plain, _hide_pieces(secrets, plain), strict=True)
        changes += [(found.span(2), json.dumps(after)[1:-1]) for found, before, after in hidden if after != before]
    parts, position = [], 0
    for (start, end), new in sorted(changes):
        parts += [text[position:start], new]
        position = end
    return "".join(parts) + text[position:]


def _hide_pieces(secrets: Secrets, pieces: Sequence[str]) -> list[str]:
    # A tool's arguments are JSON inside JSON, where the letter of an escaped line break hides the start of a key.
    if after_escapes := re.findall(r"\\[nrt]([\w.+/=-]{16,})", "".join(pieces)):
        secrets.learn("\n".join(after_escapes), settings_file=False)
    return secrets.hide_pieces(pieces)


def _decoded(content: str) -> str:
    return str(json.loads(f'"{content}"')) if "\\" in content else content
