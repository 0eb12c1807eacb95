"""The Docker sandbox: a fresh, locked-down container for each run."""

import docker.errors

from shellproof.model.adapter import ChosenAdapter
from shellproof.model.errors import LabError
from shellproof.sandbox.attach import Attachment
from shellproof.sandbox.base import Announce, Cleanup, Installed, Layout, Table
from shellproof.sandbox.container import attach_and_start, create_container
from shellproof.sandbox.engine import Engine, engine_errors
from shellproof.sandbox.images import HARNESS_DIR, VERSION_LABEL, adapter_image
from shellproof.sandbox.observers import GUEST_ENTRY, HostObserver, ResidentObserver, choose_observer
from shellproof.sandbox.ownership import remove_container

# `args` must come last, and no column names a user of the host.
TOP_COLUMNS = "-eo pid,ppid,pgid,sid,stat,nlwp,args"


class DockerSandbox:
    def __init__(self, engine: Engine, image: str, adapter: ChosenAdapter) -> None:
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

    def stderr_tail(self) -> str:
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


def install_in_docker(engine: Engine, adapter: ChosenAdapter, announce: Announce) -> Installed:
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
