"""What a step or a check may refer to in its fixture, and the words for a reference that is wrong."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath, PureWindowsPath
from typing import TypeVar

from msgspec import Struct

from shellproof.errors import suggestion
from shellproof.files.types import tag_of

# The key that is at fault, or "" for the whole step or check, and the cause.
Problem = tuple[str, str]
S = TypeVar("S")


@dataclass(frozen=True)
class Scope:
    ports: Sequence[str]
    # The workloads that some command starts, and those of a hook, an MCP server or the profile.
    workloads: Sequence[str]
    setup_workloads: Sequence[str]
    # The steps so far, by id. A check sees them all.
    steps: dict[str, Struct] = field(default_factory=dict)

    def latest(self, kind: type[S]) -> S:
        return next(step for step in reversed(self.steps.values()) if isinstance(step, kind))

    def bad_reference(self, key: str, name: str, *kinds: type[Struct]) -> Iterator[Problem]:
        if name not in self.steps:
            yield key, f"no earlier step has the id {name!r}.{suggestion(name, self.steps)}"
        elif not isinstance(self.steps[name], kinds):
            wanted = " or ".join(f"`{kind.__struct_config__.tag}`" for kind in kinds)
            yield key, f"step {name!r} is a `{tag_of(self.steps[name])}`, and this needs {wanted}"

    def unknown_workloads(self, key: str, names: Iterable[str]) -> Iterator[Problem]:
        known = [*self.workloads, *self.setup_workloads]
        for name in names:
            if name not in known:
                yield key, f"no command has the argument {name}-{{{{nonce}}}}.{suggestion(name, known)}"

    def unknown_ports(self, key: str, names: Iterable[str]) -> Iterator[Problem]:
        for name in names:
            if name not in self.ports:
                yield key, f"{name!r} isn't listed under `ports`.{suggestion(name, self.ports)}"


def workloads_in(text: str) -> list[str]:
    return re.findall(r"([a-z0-9][a-z0-9_-]{0,63})-\{\{nonce\}\}", text) if "-{{nonce}}" in text else []


def outside_workdir(key: str, path: str) -> Iterator[Problem]:
    parts = PureWindowsPath(path).parts
    if not parts or "\0" in path or ".." in parts or PureWindowsPath(path).anchor or PurePosixPath(path).is_absolute():
        yield key, f"{path!r} must be a path inside the working directory"
