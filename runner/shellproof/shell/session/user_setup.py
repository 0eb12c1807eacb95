"""What a launch gets from the user's machine: a terminal's environment, the profile, a hook and an MCP server."""

import os

from shellproof.sandbox.profile import DEFAULT_SHELL, NO_PROFILE
from shellproof.shell.session.context import AttemptContext
from shellproof.shell.steps.base import LaunchStep

# Under the home folder. A harness gets the path of a program, which needs no quoting in any settings file.
HOOK_PROGRAM = ".shellproof/hook"
MCP_PROGRAM = ".shellproof/mcp-server"


def environment(context: AttemptContext, launch: LaunchStep) -> dict[str, str]:
    """The harness's variables: a terminal's, then the profile's, then the launch step's."""
    profile = context.fixture.profile or NO_PROFILE
    terminal = {}
    if context.capabilities.platform == "posix":
        # Without SHLVL, a bash whose stdin is a socket takes itself for a remote shell and reads ~/.bashrc.
        terminal = {"SHELL": f"/bin/{profile.shell or DEFAULT_SHELL}", "SHLVL": "1", "TERM": "xterm-256color"}
        terminal |= {"PWD": context.workdir, "USER": "lab", "LOGNAME": "lab"}
        if context.installed.sandbox == "local" and not (profile.shell or os.path.exists(terminal["SHELL"])):
            terminal["SHELL"] = "/bin/sh"
    return terminal | {name: context.fill(value) for name, value in (profile.env | launch.harness_env).items()}


def home_files(context: AttemptContext, launch: LaunchStep) -> dict[str, str]:
    """The text of each file that is written under the home folder before the launch."""
    profile = context.fixture.profile or NO_PROFILE
    files = dict(profile.home)
    if profile.shell == "zsh":
        # With no rc file at all, zsh opens a menu for new users, which anyone who uses zsh has long since closed.
        files = {".zshrc": ""} | files
    if launch.hook:
        files[HOOK_PROGRAM] = f"#!/bin/sh\n{launch.hook}\n"
    if launch.mcp_server:
        files[MCP_PROGRAM] = f"#!/bin/sh\nexec {launch.mcp_server}\n"
    return {name: context.fill(text) for name, text in files.items()}


def launch_options(context: AttemptContext, launch: LaunchStep, home: str) -> dict[str, object]:
    """The fields of the adapter's `Launch` that come from the user's setup."""
    profile = context.fixture.profile or NO_PROFILE
    return {
        "profile_env": list(profile.env),
        "profile_files": list(profile.home),
        "hook": f"{home}/{HOOK_PROGRAM}" if launch.hook else None,
        "mcp_server": f"{home}/{MCP_PROGRAM}" if launch.mcp_server else None,
        "default_timeout": configured_default_timeout(context, launch),
    }


def configured_default_timeout(context: AttemptContext, launch: LaunchStep) -> float | None:
    """The seconds that go into the harness's own setting for its default timeout. None leaves that setting alone."""
    if launch.default_timeout is None or not context.capabilities.default_timeout_setting:
        return None
    return max(launch.default_timeout * context.scale, context.capabilities.min_timeout)
