"""Shows a headless agent's output as it comes, with nothing in it that a terminal would act on."""

import codecs
import contextlib
import json
import re
from collections.abc import Iterator, Sequence
from typing import TextIO

from shellproof.files.escape import visible

MAX_LINE_CHARACTERS = 4 * 1024 * 1024
MAX_SHOWN_LINES = 20
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class AgentOutput:
    """Some agents are live only as JSON lines. `fields` are the dotted paths worth showing; agent.log has it all."""

    def __init__(self, stream: TextIO, fields: Sequence[str]) -> None:
        self._stream, self._fields = stream, [field.split(".") for field in fields]
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._pending = ""
        self._mid_line = False

    def feed(self, data: bytes) -> None:
        text = self._pending + self._decoder.decode(data)
        self._pending = ""
        if self._fields and len(text) < MAX_LINE_CHARACTERS:
            *lines, self._pending = text.split("\n")
            text = "".join(map(self._readable, lines))
        self._write(text)

    def close(self) -> None:
        self._write(self._pending + self._decoder.decode(b"", final=True))
        self._write("\n" * self._mid_line)

    def _readable(self, line: str) -> str:
        try:
            event = json.loads(line)
        except (ValueError, RecursionError):
            event = None
        if not isinstance(event, dict):
            return line + "\n"
        return "".join(_clipped(text) for path in self._fields for text in _texts(event, path) if text.strip())

    def _write(self, text: str) -> None:
        if text:
            self._mid_line = not text.endswith("\n")
            # A reader that went away, such as `head`, mustn't end the run.
            with contextlib.suppress(OSError):
                self._stream.write(visible(_COLOUR.sub("", text)))
                self._stream.flush()


def _texts(value: object, path: Sequence[str]) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _texts(item, path)
    elif path and isinstance(value, dict):
        yield from _texts(value.get(path[0]), path[1:])
    elif not path and isinstance(value, str):
        yield value


def _clipped(text: str) -> str:
    lines = [line if len(line) <= 500 else line[:500] + "…" for line in text.rstrip().split("\n")]
    more = [f"[… {len(lines) - MAX_SHOWN_LINES} more lines in agent.log]"] if len(lines) > MAX_SHOWN_LINES else []
    return "\n".join(lines[:MAX_SHOWN_LINES] + more) + "\n"
