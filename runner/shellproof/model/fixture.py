"""A fixture: a contract, the steps that provoke it and the checks that judge it."""

import re
from collections.abc import Mapping
from typing import Annotated, Literal, get_args

from msgspec import Meta

from shellproof.model.base import Name, Strict
from shellproof.model.capabilities import Need
from shellproof.model.checks import Check
from shellproof.model.profile import Profile
from shellproof.model.steps import LaunchStep, Look, Poll, Step

Level = Literal["core", "extended", "strict"]
LEVELS: tuple[Level, ...] = get_args(Level)

PLACEHOLDER = re.compile(r"\{\{([a-z][a-z0-9_:-]*)\}\}")
DEFAULT_LAUNCH = LaunchStep(id="launch")


class Fixture(Strict, frozen=True, kw_only=True):
    """One contract that a shell runner should keep."""

    format: Literal[1]
    name: Name
    level: Level
    contract: str
    modelled_on: tuple[str, ...] = ()
    platform: Literal["posix", "windows", "any"] = "posix"
    needs: tuple[Need, ...] = ()
    ports: Annotated[tuple[Name, ...], Meta(max_length=16)] = ()
    files: dict[str, str] = {}
    profile: Profile | None = None
    steps: Annotated[tuple[Step, ...], Meta(min_length=1, max_length=200)]
    checks: Annotated[tuple[Check, ...], Meta(max_length=200)] = ()

    @property
    def all_needs(self) -> tuple[Need, ...]:
        needs: tuple[Need, ...] = (*self.needs, "listen") if self.ports else self.needs
        return needs if self.platform == "any" else (self.platform, *needs)

    @property
    def all_steps(self) -> tuple[Step, ...]:
        return self.steps if isinstance(self.steps[0], LaunchStep) else (DEFAULT_LAUNCH, *self.steps)

    @property
    def sought_texts(self) -> dict[str, str]:
        """The texts that checks and steps look for in output, by keys such as `stdout-kept.text`."""
        fields = ("text", "proof", "live_output", "until_output")
        seekers = (*self.checks, *(step for step in self.steps if isinstance(step, Look | Poll)))
        return {f"{each.id}.{key}": text for each in seekers for key in fields if (text := getattr(each, key, None))}


def fill(text: str, values: Mapping[str, str]) -> str:
    """Replaces each `{{name}}`. The loader has made sure that every name is known."""
    return PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), text)


def run_values(nonce: str, workdir: str, ports: Mapping[str, int]) -> dict[str, str]:
    """What the placeholders stand for in one run, but for the workload programs."""
    values = {"nonce": nonce, "workdir": workdir, "model-key": f"dummy-key-{nonce}"}
    return values | {f"port:{name}": str(port) for name, port in ports.items()}


def tag(workload: str, nonce: str) -> str:
    """The argument that marks a process as this workload of this run."""
    return f"{workload}-{nonce}"
