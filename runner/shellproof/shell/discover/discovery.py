"""Runs the experiments on one adapter, and compares what they show with its declaration."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path

import msgspec

from shellproof.adapters.capabilities import Capabilities
from shellproof.adapters.declaration import ChosenAdapter
from shellproof.errors import InputError
from shellproof.sandbox.base import Announce
from shellproof.sandbox.choice import Installer
from shellproof.shell.discover.behaviour import CannotRead, try_basics, try_the_rest
from shellproof.shell.discover.tool_learning import learn_jobs, learn_tool, offered_tools
from shellproof.shell.discover.trials import Json, Seen, TriedHarness

DISCOVERY_FORMAT = 1


@dataclass(frozen=True)
class Discovered:
    adapter: ChosenAdapter
    version: str
    declared: Capabilities
    # Only the capabilities that an experiment showed.
    capabilities: dict[str, Seen]
    # The settings that were missing or didn't work, by dotted keys such as `tool.timeout`.
    settings: dict[str, Seen]

    @property
    def changed_capabilities(self) -> list[str]:
        return [key for key, seen in self.capabilities.items() if seen.value != getattr(self.declared, key)]

    @property
    def differs(self) -> list[str]:
        return [*self.changed_capabilities, *dict.fromkeys(f"settings.{key.split('.')[0]}" for key in self.settings)]

    def as_json(self) -> Json:
        seen = {key: each.value for key, each in self.capabilities.items()}
        settings = {f"settings.{key}": each for key, each in self.settings.items()}
        return {
            "format": DISCOVERY_FORMAT,
            "adapter": self.adapter.label,
            "version": self.version,
            "capabilities": msgspec.to_builtins(self.declared) | seen,
            "differs": self.differs,
            "declared": {key: getattr(self.declared, key) for key in self.changed_capabilities},
            "settings": nested(self.settings),
            "evidence": {key: each.evidence for key, each in (self.capabilities | settings).items()},
        }


def nested(settings: dict[str, Seen]) -> Json:
    """The values under their dotted keys, as adapter.yaml has them."""
    tool = {key.removeprefix("tool."): each.value for key, each in settings.items() if key.startswith("tool.")}
    return {key: each.value for key, each in settings.items() if "." not in key} | ({"tool": tool} if tool else {})


def discover(adapter: ChosenAdapter, installer: Installer, out: Path, announce: Announce) -> Discovered:
    """Leaves a bundle for each experiment in `out`.

    Raises:
        InputError: The adapter runs Windows commands.
        LabError: The harness doesn't start, or runs no command.
    """
    if adapter.file.capabilities.platform != "posix":
        raise InputError(f"The experiments are POSIX commands, and {adapter.label} runs Windows commands.")
    installed = installer.install(adapter)
    declared = adapter.capabilities(installed.version)
    subject = TriedHarness(installed, declared, adapter.settings(installed.version), out)
    driver = subject.settings.get("driver", "cli") if adapter.is_data else None
    has_tool = driver in ("cli", "acp", "mcp")
    is_agent = driver in ("cli", "acp") or (driver is None and "shell_tool" in subject.settings)
    settings: dict[str, Seen] = {}
    found: dict[str, Seen] = {}
    offer = offered_tools(subject) if has_tool else {}
    if not has_tool or (subject.settings.get("shell_tool") in offer["schemas"] and "tool" in subject.settings):
        announce("Trying plain commands")
        try:
            found = try_basics(subject)
        except CannotRead as error:
            if not has_tool:
                raise
            announce(f"{error}\nSo `settings.tool` is found out anew.")
    if not found:
        announce(f"Learning the shell tool among the {len(offer['schemas'])} that the harness offers")
        settings = learn_tool(subject, offer)
        # What was declared was about another tool.
        blank = Capabilities(
            timeout="kill" if "tool.timeout" in settings else "none", tui=declared.tui, own_process=True
        )
        subject = dataclasses.replace(subject.with_settings(**nested(settings)), capabilities=blank)
        found = _of_the_driver(driver) | try_basics(subject)
    if has_tool and "start" not in subject.settings["tool"] and (jobs := learn_jobs(subject, offer["schemas"])):
        settings |= jobs
        subject = subject.with_settings(tool=subject.settings["tool"] | nested(jobs)["tool"])
    announce("Trying timeouts, jobs, cancel and parallel calls")
    found |= try_the_rest(subject, is_agent)
    in_order = {key: found[key] for key in Capabilities.__struct_fields__ if key in found}
    return Discovered(adapter, installed.version, declared, in_order, settings)


def _of_the_driver(driver: str | None) -> dict[str, Seen]:
    found = {"own_process": Seen(True, "it is a program")}
    if driver != "mcp":
        found["model_key"] = Seen(True, "it talks to a model")
    return found
