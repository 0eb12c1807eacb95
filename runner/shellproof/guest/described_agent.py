"""Takes the place of adapter.py in a folder that has none. `settings.driver` chooses the adapter."""

from typing import Any

from shellproof.guest import acp as acp_client
from shellproof.guest.api import Adapter, Launch
from shellproof.guest.described import acp_agent, cli_agent, mcp_server

DRIVERS: dict[str, type[Adapter]] = {
    "cli": cli_agent.CliAgentAdapter,
    "acp": acp_agent.AcpAgentAdapter,
    "mcp": mcp_server.McpServerAdapter,
    "acp-client": acp_client.AcpClient,
}


class ChosenByData(Adapter):
    def __new__(cls, launch: Launch) -> Any:
        return DRIVERS[launch.settings.get("driver", "cli")](launch)
