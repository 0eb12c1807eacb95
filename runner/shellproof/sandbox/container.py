"""Creates and starts the lab's containers."""

from typing import Any

from shellproof.model.adapter import Limits
from shellproof.sandbox.attach import Attachment
from shellproof.sandbox.engine import Engine, engine_errors
from shellproof.sandbox.observers import GUEST_USER
from shellproof.sandbox.ownership import container_labels


def create_container(
    engine: Engine, image: str, argv: list[str], limits: Limits, host: dict[str, Any] | None = None, **options: Any
) -> str:
    """A container with no network, no privileges and limits. `host` and `options` override the SDK's arguments.

    Once attached and started, a guest that exits at the end of its stdin takes the container away, even if the lab
    is killed.
    """
    walls: dict[str, Any] = {
        "network_mode": "none",
        "init": True,
        "auto_remove": True,
        "cap_drop": ["ALL"],
        "security_opt": ["no-new-privileges"],
        "pids_limit": limits.processes,
        "mem_limit": f"{limits.memory_mb}m",
        "memswap_limit": f"{limits.memory_mb}m",
        # The engine would otherwise keep a copy of every frame on its disk.
        "log_config": {"type": "none"},
        "ulimits": [{"Name": "core", "Soft": 0, "Hard": 0}, {"Name": "nofile", "Soft": 8192, "Hard": 8192}],
    }
    defaults = {"user": GUEST_USER, "hostname": "shellproof", "stdin_open": True, "use_config_proxy": False}
    with engine_errors("creating a container"):
        host_config = engine.api.create_host_config(**walls | (host or {}))
        arguments: dict[str, Any] = defaults | options | {"labels": container_labels(), "host_config": host_config}
        return str(engine.api.create_container(image, argv, **arguments)["Id"])


def attach_and_start(engine: Engine, container: str) -> Attachment:
    with engine_errors("starting a container"):
        streams = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
        attachment = Attachment(engine.api.attach_socket(container, params=streams))
        try:
            engine.api.start(container)
        except BaseException:
            attachment.hang_up()
            raise
    return attachment
