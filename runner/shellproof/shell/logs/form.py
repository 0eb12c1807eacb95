"""What `images/NAME/session-log.yaml` says of an agent's log, as JMESPath queries on the log's records."""

import functools
import json
import re
from typing import Any, Literal

import jmespath
from jmespath import functions

from shellproof.files.types import Strict
from shellproof.files.yaml_file import YamlFile
from shellproof.resources import IMAGES

FORM_FILE = "session-log.yaml"
# A query that finds nothing.
_NOTHING = "`null`"


class LinkedFiles(Strict, frozen=True, kw_only=True):
    """Further files of the same session."""

    # A query for the names that a record links to.
    names: str
    # Their files, from the folder of the log. `{}` stands for a name.
    pattern: str


class Database(Strict, frozen=True, kw_only=True):
    """An SQLite database that holds many sessions."""

    # SQL for the records of the one session to take, each as JSON text.
    records: str
    # Tells the user which session that is.
    note: str


class LogForm(Strict, frozen=True, kw_only=True):
    """A record is a line of a JSONL file, a whole JSON file, or a row of a database."""

    format: Literal[1]
    # These are asked of each record. The first is true only for a record that this agent wrote.
    recognize: str
    version: str = _NOTHING
    folder: str = _NOTHING
    messages: str = "[@]"
    # These are asked of each message. `calls` gives `CallEntry` objects, and `results` gives `ResultEntry` objects.
    calls: tuple[str, ...]
    results: str
    # What the calls of one answer of the model have in common. Without it, an answer ends at the first result.
    answer: str = _NOTHING
    # Text that sorts by time. It puts the calls of linked files among the others.
    time: str = _NOTHING
    linked: tuple[LinkedFiles, ...] = ()
    database: Database | None = None


@functools.cache
def shipped_forms() -> dict[str, LogForm]:
    """By the name of the adapter."""
    return {path.parent.name: YamlFile(path).load(LogForm) for path in sorted(IMAGES.glob(f"*/{FORM_FILE}"))}


class _QueryFunctions(functions.Functions):
    """Both take any value, and give null for one that doesn't fit."""

    @functions.signature({"types": []})
    def _func_from_json(self, text: object) -> Any:
        try:
            return json.loads(text) if isinstance(text, str) else None
        except (ValueError, RecursionError):
            return None

    @functions.signature({"types": []}, {"types": ["string"]})
    def _func_find(self, text: object, pattern: str) -> str | None:
        """What the pattern matches in the text, or its first group if it has one."""
        found = re.search(pattern, text) if isinstance(text, str) else None
        return found[1 if found.re.groups else 0] if found else None


_OPTIONS = jmespath.Options(custom_functions=_QueryFunctions())
_compiled = functools.cache(jmespath.compile)


def ask(query: str, value: object) -> Any:
    return _compiled(query).search(value, _OPTIONS)


def ask_all(query: str, value: object) -> list[Any]:
    """For a query that may find nothing, one thing or a list of them."""
    found = ask(query, value)
    return found if isinstance(found, list) else [found] if found else []


def ask_text(query: str, value: object) -> str | None:
    found = ask(query, value)
    return found if found and isinstance(found, str) else None
