"""Keeps credentials out of what the lab saves. Each is replaced by `[secret:NAME]`."""

import base64
import functools
import itertools
import json
import operator
import re
import urllib.parse
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from shellproof.files import secret_shapes as shapes
from shellproof.files.secret_shapes import Found

MARKER = re.compile(r"\[secret:(\w{1,80})\]", re.ASCII)
# The keys that the lab itself hands to a harness start with this.
DUMMY_KEY = "dummy-key"
# A shorter value is hidden only beside its name. Elsewhere it can't be told from other text.
SHORTEST_VALUE = 4
# A cut or a wrapped line leaves pieces of a key. They are found by slices of half this length.
SHORTEST_PIECE = 12


class _Span(NamedTuple):
    start: int
    end: int
    name: str


def names_in(text: str) -> list[str]:
    """The names of the values that were taken out of a saved text."""
    return list(dict.fromkeys(MARKER.findall(text)))


def stand_in(name: str) -> str:
    """What takes the place of a hidden value when a saved run is repeated. No shell reads anything into it."""
    return f"stand-in-for-{name}"


class Secrets:
    """Remembers each credential that it meets, and hides it wherever else it turns up. It is for one thread.

    Args:
        public: Texts that verdicts rest on, and that are no secret. A plain word in one stays readable, even if it is
            someone's password too.
    """

    def __init__(self, public: Iterable[str] = ()) -> None:
        # The name of each value that is hidden everywhere.
        self.values: dict[str, str] = {}
        self._names: dict[str, str] = {}
        self._public = "\n".join(public)

    def add(self, name: str, value: str) -> None:
        """Hides the value from now on, whatever it looks like."""
        value = value.strip()
        marker = self._name_of(name, value)
        if len(value) >= SHORTEST_VALUE and not (shapes.is_plain_word(value) and value in self._public):
            self.values[value] = marker

    def learn_variables(self, env: Mapping[str, str]) -> None:
        """Remembers the values that are credentials, by their names or by their shapes."""
        for name, value in env.items():
            if shapes.is_secret_setting(name, value) and _is_real(value):
                self.add(name, value)
            for found in self._find(value, settings_file=False):
                self.add(name, found.value)

    def learn(self, text: str, settings_file: bool = True) -> None:
        """Remembers the credentials in a text that the user gave. Only in settings is `password: word` no code."""
        for found in self._find(text, settings_file):
            self.add(found.name, found.value)

    def hide_data(self, data: Any, keep: Container[str] = ()) -> Any:
        """Hides credentials in JSON-like data, wherever in it each is first known as one. Keys in `keep` are left."""
        texts: dict[str, None] = {}
        map_strings(data, lambda key, text: texts.setdefault(f"{key}={text}" if key.isupper() else text), keep)
        self._remember(self._find("\n".join(texts), settings_file=False))

        @functools.cache
        def hidden(key: str, text: str) -> str:
            if shapes.is_secret_setting(key, text, literal=key.isupper()) and _is_real(text):
                return f"[secret:{self._name_of(key, text.strip())}]"
            return self.hide(text)

        return map_strings(data, hidden, keep)

    def hide(self, text: str) -> str:
        """A plain word that is named as a credential here, and wasn't learnt, is hidden only beside that name."""
        return self.hide_pieces([text])[0]

    def hide_bytes(self, data: bytes) -> bytes:
        return self.hide(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")

    def hide_pieces(self, pieces: Sequence[str]) -> list[str]:
        """For a stream, in which a credential may straddle pieces. Its marker goes where it starts."""
        text = "".join(pieces)
        found = list(self._find(text, settings_file=False))
        self._remember(found)
        return _replaced(pieces, self._spans(text, found))

    def hide_at_once(self, data: Any) -> Any:
        """Hides every word that could be a key, which needs no rules loaded. It is for a run that is being timed."""

        def hidden(key: str, text: str) -> str:
            found = [*shapes.by_name(text, False), *shapes.by_loose_shape(text)]
            words = [_Span(each.start, each.start + len(each.value), each.name) for each in shapes.random_words(text)]
            return _replaced([text], sorted([*self._spans(text, found), *words]))[0]

        return map_strings(data, hidden)

    def _find(self, text: str, settings_file: bool) -> Iterator[Found]:
        found = (*shapes.by_name(text, settings_file), *shapes.by_issuer(text), *shapes.by_loose_shape(text))
        return (each for each in found if _is_real(each.value))

    def _remember(self, found: Iterable[Found]) -> None:
        for each in found:
            if not shapes.is_plain_word(each.value):
                self.add(each.name, each.value)

    def _name_of(self, name: str, value: str) -> str:
        """Each value has a name of its own, so that a replay can tell them apart."""
        if value not in self._names:
            stem = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_").upper()[-60:] or "VALUE"
            taken = set(self._names.values())
            numbered = (f"{stem}_{number}" for number in itertools.count(len(taken) + 1))
            self._names[value] = next(each for each in itertools.chain([stem], numbered) if each not in taken)
        return self._names[value]

    def _spans(self, text: str, found: Iterable[Found]) -> list[_Span]:
        spans = [
            _Span(each.start, each.start + len(each.value), self._name_of(each.name, each.value))
            for each in found
            if each.start >= 0
        ]
        for value, name in self.values.items():
            spans += (_Span(start, end, name) for start, end in _places(value, text))
        markers = {place for marker in MARKER.finditer(text) for place in range(*marker.span())}
        return sorted((span for span in spans if span.start not in markers), key=lambda span: (span.start, -span.end))


def _is_real(value: str) -> bool:
    return not any(part in value for part in (DUMMY_KEY, "{{nonce}}", "[secret:"))


def map_strings(value: Any, change: Callable[[str, str], object], keep: Container[str] = (), key: str = "") -> Any:
    """JSON-like data with each string changed. `change` also gets the key that the string stands under."""
    if isinstance(value, str):
        return value if key in keep else change(key, value)
    if isinstance(value, dict):
        return {name: map_strings(inner, change, keep, str(name)) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [map_strings(inner, change, keep) for inner in value]
    return value


def _places(value: str, text: str) -> Iterator[tuple[int, int]]:
    """Where the value stands in the text: whole, escaped, encoded or in part."""
    raw = value.encode(errors="replace")
    for form in {value, json.dumps(value)[1:-1], urllib.parse.quote(raw, safe="")}:
        if form in text:
            pattern = re.escape(form)
            if shapes.is_plain_word(value):
                pattern = rf"(?:(?<!\w)|(?<=\\[nrt])){pattern}(?!\w)"
            yield from (match.span() for match in re.finditer(pattern, text))
    if not shapes.is_plain_word(value):
        # Base64 spells a value in one of three ways, by where it starts.
        for form in (value, *(base64.b64encode(raw[skip:]).decode() for skip in range(3))):
            yield from _pieces(form, text)


def _pieces(form: str, text: str) -> Iterator[tuple[int, int]]:
    size, end = SHORTEST_PIECE // 2, 0
    hits = sorted(
        (match.start(), offset)
        for offset in range(0, len(form) - size + 1, size)
        if (part := form[offset : offset + size]) in text and len(set(part)) > 2
        for match in re.finditer(re.escape(part), text)
    )
    for place, offset in hits:
        if place >= end:
            start = place - _shared_length(text[max(0, place - offset) : place][::-1], form[:offset][::-1])
            stop = place + _shared_length(text[place : place + len(form)], form[offset:])
            if shapes.looks_random(re.sub(r"[+/_-]", "", text[start:stop])):
                yield start, (end := stop)


def _shared_length(one: str, other: str) -> int:
    return sum(itertools.takewhile(bool, map(operator.eq, one, other)))


def _replaced(pieces: Sequence[str], spans: Sequence[_Span]) -> list[str]:
    """The pieces with a marker for each of the sorted spans, whose places count through all the pieces."""
    text, result = "".join(pieces), []
    position = number = 0
    for end in itertools.accumulate(map(len, pieces)):
        parts = []
        while number < len(spans) and (span := spans[number]).start < end:
            if span.start >= position:
                parts += [text[position : span.start], f"[secret:{span.name}]"]
            position, number = max(position, span.end), number + 1
        result.append("".join(parts) + text[position:end])
        position = max(position, end)
    return result
