"""Gathers the shell calls from a log's records: each call once, with what became of it."""

import re
import shlex
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any, Literal

import msgspec

from shellproof.errors import InputError
from shellproof.shell.logs.form import LogForm, ask, ask_all, ask_text
from shellproof.shell.logs.records import LogRecord

_SHELLS = ("bash", "sh", "zsh", "dash", "ksh", "fish")
# No process can be given these in an argument.
_UNUSABLE = re.compile("[\0\ud800-\udfff]")
Reason = Literal["not-run", "refused-or-stopped", "typed", "input", "edit", "delegated"]
# Each completes "Left out 2 call(s) ...".
REASONS: dict[Reason, str] = {
    "not-run": "that the user or the agent refused, or that never started",
    "refused-or-stopped": "that the user refused or stopped; the log doesn't say which",
    "typed": "that the user typed, and not the model",
    "input": "that sent input to a running command",
    "edit": "that the agent takes as an edit of files, and gives to no shell",
    "delegated": "to a sub-agent, whose commands are in a log of its own",
}


class CallEntry(msgspec.Struct, kw_only=True):
    """One mention of a call. Its arguments are as the model wrote them, and so of any type."""

    id: str | None = None
    # Shell text, or a list of arguments.
    command: Any = None
    seconds: Any = None
    milliseconds: Any = None
    background: Any = None
    workdir: Any = None
    left_out: Reason | Literal[False] | None = None
    # It tells of a command that has run, and counts only if no call with its id came before.
    afterwards: bool | None = None
    # The name by which the log links to the work of the sub-agent that this call started.
    delegate: str | None = None
    # For a log that keeps the calls of several answers in one message.
    answer: str | None = None


class ResultEntry(msgspec.Struct, kw_only=True):
    id: str | None = None
    left_out: Reason | Literal[False] | None = None


@dataclass
class FoundCall:
    entry: CallEntry
    text: str | None
    record: LogRecord
    answer: str | int
    time: str
    version: str | None
    left_out: Reason | None
    answered: bool


class CallFinder:
    """Takes a session's records in their order."""

    def __init__(self, form: LogForm) -> None:
        self.folder: str | None = None
        self._form = form
        self._version: str | None = None
        self._calls: dict[tuple[object, ...], FoundCall] = {}
        # Some models use an id again in a later answer, so a result belongs to the latest call with its id.
        self._latest: dict[str | None, FoundCall] = {}
        self._results = 0

    @property
    def calls(self) -> list[FoundCall]:
        return sorted(self._calls.values(), key=lambda call: call.time)

    def take(self, record: LogRecord) -> None:
        self.folder = self.folder or ask_text(self._form.folder, record.value)
        self._version = ask_text(self._form.version, record.value) or self._version
        try:
            for message in ask_all(self._form.messages, record.value):
                for query in self._form.calls:
                    for entry in msgspec.convert(ask_all(query, message), list[CallEntry]):
                        self._take_call(entry, message, record)
                for result in msgspec.convert(ask_all(self._form.results, message), list[ResultEntry]):
                    self._take_result(result)
        except (msgspec.ValidationError, UnicodeError) as error:
            raise InputError(f"{record.place}: a tool call here has an unknown form: {error}") from None

    def _take_call(self, entry: CallEntry, message: object, record: LogRecord) -> None:
        if entry.afterwards and entry.id in self._latest:
            return
        text = _shell_text(entry.command)
        answer = entry.answer or ask_text(self._form.answer, message)
        found = FoundCall(
            entry=entry,
            text=text,
            record=record,
            answer=answer or self._results,
            time=str(ask(self._form.time, message) or ""),
            version=self._version,
            left_out=entry.left_out or (None if text else "not-run"),
            answered=bool(entry.afterwards),
        )
        key = (ask_text(self._form.answer, message), entry.id or len(self._calls), text)
        self._latest[entry.id] = self._calls.setdefault(key, found)
        self._results += found.answered

    def _take_result(self, result: ResultEntry) -> None:
        self._results += 1
        if call := self._latest.get(result.id):
            call.answered = True
            call.left_out = call.left_out or result.left_out or None


def _shell_text(command: object) -> str | None:
    match command:
        case [str(shell), "-c" | "-lc", str(text)] if PurePosixPath(shell).name in _SHELLS:
            pass
        case [*words] if all(isinstance(word, str) for word in words):
            text = shlex.join(map(str, words))
        case str(text):
            pass
        case _:
            return None
    return text if text.strip() and not _UNUSABLE.search(text) else None
