"""The Docker sandbox: a fresh, locked-down container for each run."""

from typing import Any

import docker.errors

from shellproof.model.adapter import Adapter, Limits
from shellproof.model.errors import LabError
from shellproof.sandbox.attach import Attachment
from shellproof.sandbox.base import Announce, Cleanup, Installed, Layout, Table
from shellproof.sandbox.engine import Engine, engine_errors
from shellproof.sandbox.images import HARNESS_DIR, VERSION_LABEL, adapter_image
from shellproof.sandbox.observers import GUEST_ENTRY, GUEST_USER, HostObserver, ResidentObserver, choose_observer
from shellproof.sandbox.ownership import container_labels, remove_container

# `args` must come last, and no column names a user of the host.
TOP_COLUMNS = "-eo pid,ppid,pgid,sid,stat,nlwp,args"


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


class DockerSandbox:
    def __init__(self, engine: Engine, image: str, adapter: Adapter) -> None:
        is_python = adapter.file.package is not None and adapter.file.package.registry == "pypi"
        interpreter = adapter.file.interpreter or (f"{HARNESS_DIR}/bin/python" if is_python else "python3",)
        self.layout = Layout("/lab", HARNESS_DIR, (*interpreter, "-I", GUEST_ENTRY, "worker"))
        self.private_paths: dict[str, str] = {}
        self._engine = engine
        self._attachment: Attachment | None = None
        self._observer: HostObserver | ResidentObserver | None = None
        supervisor = ["python3", "-IS", GUEST_ENTRY, "supervisor", "/sandbox", "docker"]
        self.container = create_container(engine, image, supervisor, adapter.file.limits, entrypoint=[])
        try:
            self._attachment = attach_and_start(engine, self.container)
            self._observer = choose_observer(engine, self.container)
        except BaseException:
            self.destroy()
            raise
        self.channel = self._attachment.channel()
        self.observer = self._observer.name

    def look(self, *, sockets: bool, measured: bool) -> Table:
        assert self._observer
        return self._observer.look(sockets=sockets, measured=measured)

    def engine_table(self) -> str | None:
        with engine_errors("listing a container's processes"):
            try:
                top = self._engine.api.top(self.container, TOP_COLUMNS)
            except docker.errors.APIError as error:
                # The table is evidence beside the observer's, and some engines have no `ps`.
                return f"docker top failed: {error.explanation}\n"
        return "".join("\t".join(row) + "\n" for row in (top["Titles"], *(top["Processes"] or ())))

    def last_words(self) -> str:
        return self._attachment.stderr.decode(errors="replace") if self._attachment else ""

    def destroy(self) -> Cleanup:
        try:
            removed = remove_container(self._engine, self.container)
        except LabError as error:
            return Cleanup(False, f"{error}. `shellproof clean` removes what is left.")
        finally:
            if self._observer:
                self._observer.close()
            if self._attachment:
                self._attachment.hang_up()
        if not removed:
            return Cleanup(False, f"container {self.container[:12]} couldn't be removed; try `shellproof clean`")
        return Cleanup(True, "the container is removed, and with it every process and port")


def install_in_docker(engine: Engine, adapter: Adapter, announce: Announce) -> Installed:
    image = adapter_image(engine, adapter, announce)
    with engine_errors("describing itself"):
        about = engine.api.version()
    return Installed(
        adapter=adapter,
        version=image["Config"]["Labels"].get(VERSION_LABEL) or adapter.unpackaged_version,
        sandbox="docker",
        engine=f"Docker {about['Version']}",
        image=image["Id"],
        platform=f"Linux {image['Architecture']}, kernel {about.get('KernelVersion', 'unknown')}",
        open=lambda: DockerSandbox(engine, image["Id"], adapter),
    )
