"""The step that starts the harness, with what a user's machine would give it."""

import os
import shlex
from collections.abc import Iterator
from typing import Literal

import msgspec

from shellproof.adapters.capabilities import CwdMode, Need
from shellproof.files.escape import md_code
from shellproof.files.types import Seconds
from shellproof.sandbox.profile import DEFAULT_SHELL
from shellproof.shell.script_parts.source import literal
from shellproof.shell.script_parts.writer import ScriptWriter
from shellproof.shell.session.context import AttemptContext
from shellproof.shell.session.harness import Harness
from shellproof.shell.session.session import Session
from shellproof.shell.steps.base import Step, Telling
from shellproof.shell.steps.scope import Problem, Scope, outside_workdir

# Under the home folder. A harness gets the path of a program, which needs no quoting in any settings file.
HOOK_PROGRAM = ".shellproof/hook"
MCP_PROGRAM = ".shellproof/mcp-server"


class LaunchStep(Step, frozen=True, kw_only=True, tag="launch"):
    """Start the harness with options, after ending any earlier one. Left out, the harness starts with its defaults."""

    cwd: CwdMode | None = None
    env: dict[str, str] | None = None
    harness_env: dict[str, str] = {}
    path_first: str | None = None
    pty: bool = False
    terminal: bool = False
    live: Literal["off", "on", "faulty"] = "off"
    # Shell commands for the harness's own settings: a hook at the start of a session, and an MCP server on stdio.
    hook: str | None = None
    mcp_server: str | None = None
    # For the harness's own setting of its default timeout. One with no such setting keeps its built-in default.
    default_timeout: Seconds | None = None

    @property
    def all_needs(self) -> tuple[Need, ...]:
        options: dict[Need, bool] = {
            "cwd-isolated": self.cwd == "isolated",
            "cwd-sticky": self.cwd == "sticky",
            "explicit-env": self.env is not None,
            "pty-on-request": self.pty,
            "live": self.live != "off",
            "live-callback": self.live == "faulty",
            "hook": self.hook is not None,
            "mcp-server": self.mcp_server is not None,
            "default-timeout": self.default_timeout is not None,
        }
        return (*self.needs, *(need for need, used in options.items() if used))

    def problems(self, scope: Scope) -> Iterator[Problem]:
        if self.path_first:
            yield from outside_workdir("path_first", self.path_first)

    def perform(self, session: Session) -> None:
        context = session.context
        session.end_earlier_harness(self.id)
        harness = Harness(
            context,
            env=self._environment(context),
            home_files=self._home_files(context),
            path_first=self.path_first,
            terminal=self.terminal,
        )
        setup = {"the profile": context.outline.profile, "the hook": self.hook, "the MCP server": self.mcp_server}
        given = [name for name, part in setup.items() if part]
        harness.open(self.id, self._options(context, harness.home), self.live == "faulty", given)
        if context.outline.lists_files:
            context.link.ask_supervisor("stamp-files")
        session.begin_with(harness)

    def _environment(self, context: AttemptContext) -> dict[str, str]:
        """The harness's variables: a terminal's, then the profile's, then this step's."""
        profile, terminal = context.profile, {}
        if context.capabilities.platform == "posix":
            # Without SHLVL, a bash whose stdin is a socket takes itself for a remote shell and reads ~/.bashrc.
            terminal = {"SHELL": f"/bin/{profile.shell or DEFAULT_SHELL}", "SHLVL": "1", "TERM": "xterm-256color"}
            terminal |= {"PWD": context.workdir, "USER": "lab", "LOGNAME": "lab"}
            if context.installed.sandbox == "local" and not (profile.shell or os.path.exists(terminal["SHELL"])):
                terminal["SHELL"] = "/bin/sh"
        return terminal | {name: context.fill(value) for name, value in (profile.env | self.harness_env).items()}

    def _home_files(self, context: AttemptContext) -> dict[str, str]:
        files = dict(context.profile.home)
        if context.profile.shell == "zsh":
            # With no rc file at all, zsh opens a menu for new users, which anyone who uses zsh has long since closed.
            files = {".zshrc": ""} | files
        if self.hook:
            files[HOOK_PROGRAM] = f"#!/bin/sh\n{self.hook}\n"
        if self.mcp_server:
            files[MCP_PROGRAM] = f"#!/bin/sh\nexec {self.mcp_server}\n"
        return {name: context.fill(text) for name, text in files.items()}

    def _options(self, context: AttemptContext, home: str) -> dict[str, object]:
        """The fields of the adapter's `Launch` that this step decides."""
        can_set_timeout = context.capabilities.default_timeout_setting
        return {
            "cwd": self.cwd or context.capabilities.cwd[0],
            "env": None if self.env is None else {name: context.fill(value) for name, value in self.env.items()},
            "pty": self.pty,
            "live": self.live != "off",
            "hook": f"{home}/{HOOK_PROGRAM}" if self.hook else None,
            "mcp_server": f"{home}/{MCP_PROGRAM}" if self.mcp_server else None,
            "default_timeout": context.scaled(self.default_timeout) if can_set_timeout else None,
        }

    def instruction(self, telling: Telling) -> str:
        return f"Start the harness {' and '.join(self._options_in_words(telling)) or 'as usual'}."

    def _options_in_words(self, telling: Telling) -> Iterator[str]:
        def variables(values: dict[str, str]) -> str:
            return md_code(shlex.join(f"{name}={telling.plain(value)}" for name, value in values.items()) or "(empty)")

        # Going by the keys that are set means that an option which is added later can't be left out.
        for key, value in msgspec.to_builtins(self).items():
            match key:
                case "do" | "id" | "needs":
                    pass
                case "cwd":
                    yield f"with a working directory that {'follows' if value == 'sticky' else 'does not follow'} `cd`"
                case "env":
                    yield f"with {variables(value)} as the whole environment of its commands"
                case "harness_env":
                    yield f"with {variables(value)} in its own environment"
                case "path_first":
                    yield f"with the folder {md_code(value)} first on its `PATH`"
                case "pty":
                    yield "with a pseudo-terminal for its commands"
                case "terminal":
                    yield "in a terminal"
                case "live":
                    yield "with live output on" + ", and a callback that raises" * (value == "faulty")
                case _:
                    yield f"with {md_code(key)} set to {md_code(telling.plain(str(value)))}"

    def script(self, write: ScriptWriter) -> list[str]:
        options, programs = {**write.setup}, []
        for key, value in msgspec.to_builtins(self).items():
            if key in ("env", "harness_env"):
                # This step's variables are laid over the profile's.
                options[key] = write.setup.get(key, {}) | write.plain.texts(value)
            elif key in ("cwd", "path_first", "pty"):
                options[key] = value
            elif key == "live" and value == "on":
                options[key] = True
            elif key in ("hook", "mcp_server"):
                command = "exec " * (key == "mcp_server") + write.plain.command(value)
                programs.append(f"{key}=shell_program({literal(key)}, {literal(command)})")
            elif key not in ("do", "id", "needs", "terminal"):
                raise self.unscriptable(key)
        arguments = ", ".join(["DECLARED", *(f"{key}={literal(value)}" for key, value in options.items()), *programs])
        return [*["keyboard = open_terminal()"] * self.terminal, f"harness = Driver({arguments})"]
