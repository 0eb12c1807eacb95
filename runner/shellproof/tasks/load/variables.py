"""The host's variables for a task: its environment, then .env beside the task file, then .env where we run."""

import io
import os
import re
from pathlib import Path

from dotenv.parser import parse_stream

from shellproof.errors import InputError
from shellproof.files.yaml_file import read_text
from shellproof.tasks.load.task import Task


class HostVariables:
    """Nothing is put into os.environ, so no build, git or other child process sees what .env holds."""

    def __init__(self, task: Task) -> None:
        self._task = task
        # What `${NAME}` has taken so far.
        self.taken: dict[str, str] = {}
        self.files = [path for path in dict.fromkeys((task.folder / ".env", Path.cwd() / ".env")) if path.is_file()]

    def get(self, name: str) -> str | None:
        """An empty value gives way to a later place, since a copied .env.example leaves every key empty."""
        found = os.environ.get(name)
        for path in self.files:
            found = found or _read_dotenv(path).get(name, found)
        return found

    def key(self, name: str) -> str:
        if not (key := (self.get(name) or "").strip()):
            raise InputError(
                f"No API key: set {name} in the environment or in a .env file (see .env.example). "
                "--model-script and --replay need none."
            )
        if not re.fullmatch("[!-~]+", key):
            raise InputError(f"{name} has spaces or characters that an HTTP header can't hold.")
        return key

    def extra_env(self) -> dict[str, str]:
        return {name: self._expand(name, text or "") for name, text in self._task.file.environment.extra_env.items()}

    def _expand(self, name: str, text: str) -> str:
        where = ("environment", "extra_env", name)

        def value_of(found: re.Match[str]) -> str:
            if found[1]:
                return found[0][1:]
            if (value := self.get(found[2])) is None:
                raise self._task.error(where, f"{name} needs {found[0]}, which is set neither on the host nor in .env")
            self.taken[found[2]] = value
            return value

        if "\0" in text:
            raise self._task.error(where, f"{name} holds a NUL character")
        return re.sub(r"\$(\$?)\{([^{}]*)\}", value_of, text)


def _read_dotenv(path: Path) -> dict[str, str]:
    values = {}
    for entry in parse_stream(io.StringIO(read_text(path))):
        if entry.error:
            text = entry.original.string
            line = entry.original.line + text[: len(text) - len(text.lstrip())].count("\n")
            # The line itself may hold a key, so it isn't quoted.
            raise InputError(f"{path}:{line}: expected NAME=value, with any quote closed")
        if entry.key and entry.value is not None:
            values[entry.key] = entry.value
    return values
