"""What ACP agents and MCP servers share: both are programs that a client starts, and ends by closing their input."""

import subprocess

from shellproof.guest.adapter_parts.agent_process import await_idle
from shellproof.guest.api import Launch, check_exit_status
from shellproof.guest.jsonrpc import Peer

CLIENT = {"name": "shellproof", "version": "1"}
EXIT_SECONDS = 2


def end_program(process: "subprocess.Popen[bytes]", peer: Peer, launch: Launch) -> None:
    """Closes its input, and sends SIGTERM if it stays, as both protocols prescribe."""
    peer.hang_up()
    try:
        process.wait(EXIT_SECONDS + launch.capabilities.get("grace", 0))
    except subprocess.TimeoutExpired:
        # On a slow machine it may still be cleaning up.
        await_idle(process.pid, most_seconds=5)
        process.terminate()
    check_exit_status(process.wait())
