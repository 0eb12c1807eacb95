"""A shell on a pseudo-terminal in a running container, for `--debug`."""

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any

from shellproof.adapters.declaration import Limits
from shellproof.errors import LabError
from shellproof.sandbox.container import Container
from shellproof.sandbox.engine.attach import Attachment
from shellproof.sandbox.engine.client import Engine, engine_errors
from shellproof.sandbox.observers import GUEST_USER
from shellproof.sandbox.profile import Profile

# `ps` is in every image already.
TOOLS = Profile(packages=("lsof", "strace"))
# Many kernels let only a parent trace a process, so the shell is root with the first three of these. Some engines give
# a shell no capability unless the container itself starts as root. The last two are for leaving root again.
CAPABILITIES = ["SYS_PTRACE", "DAC_OVERRIDE", "KILL", "SETUID", "SETGID"]
# The working directory may be gone, which some fixtures are about. No start-up file of the harness's user is read.
_SHELL = ["sh", "-c", 'cd "$0" 2>/dev/null; PS1="debug \\w# " exec bash --noprofile --norc']


def debug_container(engine: Engine, image: str, argv: Sequence[str], limits: Limits, **options: Any) -> Container:
    """A container in which a `DebugShell` can trace. `argv` runs as in any other: as the guest, with no capability."""
    user, group = GUEST_USER.split(":")
    as_guest = ["setpriv", f"--reuid={user}", f"--regid={group}", f"--groups={group}", "--inh-caps=-all", *argv]
    return Container(engine, image, as_guest, limits, {"cap_add": CAPABILITIES}, user="0", **options)


class ContainerShell:
    """A `DebugShell` in a running container. Raises LabError if it can't start."""

    def __init__(self, engine: Engine, container: str, workdir: str, env: Mapping[str, str]) -> None:
        self._engine = engine
        with engine_errors("opening a shell in the container"):
            options = {"stdin": True, "tty": True, "user": "0", "environment": {"HOME": "/", **env}}
            self._id = engine.api.exec_create(container, [*_SHELL, workdir], **options)["Id"]  # type: ignore[arg-type]
            self._attachment = Attachment(engine.api.exec_start(self._id, tty=True, socket=True))

    def read(self) -> bytes:
        return self._attachment.read_terminal()

    def type(self, keys: bytes) -> None:
        self._attachment.write(keys)

    def resize(self, columns: int, rows: int) -> None:
        # The shell may have ended a moment ago.
        with contextlib.suppress(LabError), engine_errors("resizing the shell"):
            self._engine.api.exec_resize(self._id, height=rows, width=columns)

    def close(self) -> None:
        self._attachment.hang_up()
