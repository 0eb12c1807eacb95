"""Starts the supervisor of a task's container. An agent, a verifier and a solution all run under one."""

import os
import sys
import traceback

from shellproof.guest.common.wire import Channel


def main() -> None:
    if not __file__.startswith("/lab/"):
        raise SystemExit("This program ends every process that it sees, so it runs only in the lab's containers.")
    channel = Channel.from_standard_streams()
    # No child may read or write the channel.
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(nothing, 1)
    try:
        if "harbor" in sys.argv[2:]:
            from shellproof.guest.task.harbor import HarborSupervisor

            HarborSupervisor(channel).serve_as_init()
        else:
            from shellproof.guest.task.workspace import WorkspaceSupervisor

            WorkspaceSupervisor(channel).serve()
    except Exception:
        traceback.print_exc()
    os._exit(0)
