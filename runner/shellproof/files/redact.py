"""Keeps the host's paths and the user's name out of everything that is saved."""

import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from shellproof.files.secrets import map_strings


class Redactor:
    def __init__(self, places: Mapping[str, str] | None = None) -> None:
        """`places` maps paths to what stands for them. The home and temporary folders are always among them."""
        self._names: dict[str, str] = {}
        for place, name in {str(Path.home()): "~", tempfile.gettempdir(): "<tmp>", **(places or {})}.items():
            # The system-wide /tmp says nothing about anyone, and a root folder would match every path.
            if place not in ("/tmp", Path(place).anchor):
                for form in (place, str(Path(place).resolve()), place.replace("\\", "\\\\")):
                    self._names[form] = name
        longest_first = sorted(self._names, key=len, reverse=True)
        # A path must not follow a word character, except for the letter of an escaped line break or tab.
        start = r"(?:(?<![\w.~-])|(?<=\\[nrt]))"
        self._pattern = re.compile(f"{start}(?:{'|'.join(map(re.escape, longest_first)) or '(?!)'})(?![\\w-])")

    def text(self, text: str) -> str:
        if not text.isascii():
            # A harness may hand over lone surrogates, which no file can hold.
            text = text.encode(errors="replace").decode()
        if not any(place in text for place in self._names):
            return text
        return self._pattern.sub(lambda found: self._names[found[0]], text)

    def value(self, value: Any) -> Any:
        """Redacts every string in JSON-like data."""
        return map_strings(value, lambda key, text: self.text(text))
