"""Keeps credentials out of a run's folder, and puts them back into what is graded."""

import difflib
import io
from collections.abc import Mapping

import msgspec

from shellproof.files.secrets import MARKER, Secrets, names_in
from shellproof.grading.cases.case import Case
from shellproof.grading.records import Grade
from shellproof.grading.trees import File, Files, text_of
from shellproof.tasks.hiding.diff import hide_diff, names_in_binary
from shellproof.tasks.hiding.known import may_hold_settings, secrets_in
from shellproof.tasks.hiding.text import hide_lines


def case_secrets(case: Case) -> Secrets:
    """The credentials in a case's settings. Each gets the same name every time."""
    settings = {path: file.data for path, file in case.snapshot.items() if may_hold_settings(path)}
    secrets = secrets_in(settings, [*case.snapshot, *(text_of(case.snapshot[path]) for path in case.file.targets)])
    secrets.learn_variables(case.file.env)
    for text in (case.file.prompt, *msgspec.structs.astuple(case.commands)):
        secrets.learn(text, settings_file=False)
    return secrets


def hide_patch(secrets: Secrets, patch: bytes) -> bytes:
    # The first pass finds the credentials that stand bare in one file, and are named in a later one.
    return [b"".join(hide_diff(secrets, io.BytesIO(patch))) for _ in range(2)][-1]


def hide_grade(secrets: Secrets, grade: Grade) -> Grade:
    kept = ("fingerprints", "outcome", "cause", "status")
    return msgspec.convert(secrets.hide_data(msgspec.to_builtins(grade), kept), Grade)


def hide_files(secrets: Secrets, files: Mapping[str, File]) -> Files:
    """The files for a workspace on the host. A binary file that holds a credential is left out."""
    known = len(secrets.values)
    hidden = {path: _hide_file(secrets, path, file) for path, file in sorted(files.items())}
    if len(secrets.values) > known:
        hidden = {path: _hide_file(secrets, path, file) for path, file in sorted(files.items())}
    return {path: file for path, file in hidden.items() if file}


def restore_files(case: Case, now: Files) -> Files:
    """A workspace's files as they would be, had the snapshot's credentials never been hidden in it."""
    shown = hide_files(secrets := case_secrets(case), case.snapshot)
    restored = {path: file for path, file in case.snapshot.items() if path not in shown}
    for path, file in now.items():
        real, given = (tree.get(path, File(b"")).data.splitlines(keepends=True) for tree in (case.snapshot, shown))
        lines = file.data.splitlines(keepends=True)
        if path not in shown or real == given:
            # A marker that the snapshot has itself stands for nothing.
            restored[path] = file if lines == real else file._replace(data=put_back(secrets, file.data))
            continue
        parts = [
            b"".join(real[a:b]) if kind == "equal" else put_back(secrets, b"".join(lines[c:d]))
            for kind, a, b, c, d in difflib.SequenceMatcher(None, given, lines, autojunk=False).get_opcodes()
        ]
        restored[path] = file._replace(data=b"".join(parts))
    return restored


def put_back(secrets: Secrets, data: bytes) -> bytes:
    """Replaces the markers of known credentials by their values."""
    values = {name: value for value, name in secrets.values.items()}
    text = MARKER.sub(lambda found: values.get(found[1], found[0]), data.decode(errors="surrogateescape"))
    return text.encode(errors="surrogateescape")


def _hide_file(secrets: Secrets, path: str, file: File) -> File | None:
    if b"\0" in file.data:
        return None if names_in_binary(secrets, file.data) else file
    lines = file.data.splitlines(keepends=True)
    hidden = hide_lines(secrets, lines)
    if not may_hold_settings(path):
        # Tests are full of lines like `password="secret"`, and the agent must be able to run them.
        keys = set(secrets.values.values())
        plain = [(names := names_in(line.decode("latin-1"))) and keys.isdisjoint(names) for line in hidden]
        hidden = [real if is_plain else line for real, line, is_plain in zip(lines, hidden, plain, strict=True)]
    return file._replace(data=b"".join(hidden))
