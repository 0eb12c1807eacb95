"""The Docker sandbox: a fresh, locked-down container for each run."""

import io
from collections.abc import Mapping

from shellproof.adapters.declaration import ChosenAdapter
from shellproof.errors import LabError
from shellproof.guest.common.wire import Channel
from shellproof.sandbox import debug_shell
from shellproof.sandbox.base import Announce, Cleanup, DebugShell, Installed, Layout, Table
from shellproof.sandbox.container import Container
from shellproof.sandbox.engine.client import Engine
from shellproof.sandbox.images.chain import HARNESS_DIR, VERSION_LABEL, adapter_image
from shellproof.sandbox.images.removal import note_use
from shellproof.sandbox.images.staging import source_of, source_title
from shellproof.sandbox.observers import GUEST_ENTRY, HostObserver, ResidentObserver
from shellproof.sandbox.profile import NO_PROFILE, Profile


class DockerSandbox:
    """A `Sandbox` in a new container."""

    def __init__(
        self, engine: Engine, image: str, adapter: ChosenAdapter, debug: bool = False, overlay: bytes = b""
    ) -> None:
        is_python = adapter.file.package is not None and adapter.file.package.registry == "pypi"
        interpreter = adapter.file.interpreter or (f"{HARNESS_DIR}/bin/python" if is_python else "python3",)
        self.layout = Layout("/lab", HARNESS_DIR, (*interpreter, "-I", GUEST_ENTRY, "worker"))
        self.private_paths: dict[str, str] = {}
        supervisor = ["python3", "-IS", GUEST_ENTRY, "supervisor", "/sandbox", "docker"]
        new_container = debug_shell.debug_container if debug else Container
        # Setting up even an empty network takes half of a container's start. The loopback device is there without it.
        self._container = new_container(engine, image, supervisor, adapter.file.limits, network_disabled=True)
        if overlay:
            self._container.put(io.BytesIO(overlay))
        self._started: tuple[Channel, HostObserver | ResidentObserver] | LabError
        self.observer: str | None = None
        try:
            self._started = self._container.start(), self._container.observer()
            self.observer = self._started[1].name
        except LabError as error:
            # It is raised at the first use. The caller then has a sandbox to destroy, and learns whether that worked.
            self._started = error
        except BaseException:
            self._container.discard()
            raise
        self.container = self._container.id

    def _parts(self) -> tuple[Channel, HostObserver | ResidentObserver]:
        if isinstance(self._started, LabError):
            raise self._started
        return self._started

    @property
    def channel(self) -> Channel:
        return self._parts()[0]

    def look(self, *, sockets: bool, measured: bool) -> Table:
        return self._parts()[1].look(sockets=sockets, measured=measured)

    def engine_table(self) -> str | None:
        return self._container.top()

    def stderr_tail(self) -> str:
        return self._container.stderr_tail()

    def open_shell(self, workdir: str, env: Mapping[str, str]) -> DebugShell:
        return debug_shell.ContainerShell(self._container.engine, self.container, workdir, env)

    def destroy(self) -> Cleanup:
        try:
            self._container.remove()
        except LabError as error:
            return Cleanup(False, str(error))
        finally:
            if not isinstance(self._started, LabError):
                self._started[1].close()
        return Cleanup(True, "the container is removed, and with it every process and port")


def install_in_docker(
    engine: Engine, adapter: ChosenAdapter, announce: Announce, profile: Profile = NO_PROFILE, debug: bool = False
) -> Installed:
    """Builds the adapter's image if it is missing. Raises LabError if that fails. `debug` adds the shell's tools."""
    harness, overlay = None, b""
    if source := source_of(adapter):
        from shellproof.sandbox.images.edits import edited_harness

        edited = edited_harness(engine, adapter, source, announce)
        harness, overlay = edited.harness, edited.overlay
    profile = profile.overlaid(debug_shell.TOOLS).image_part if debug else profile
    image = adapter_image(engine, adapter, announce, profile, harness)
    note_use(adapter, profile, image["Id"])
    about = engine.version()
    return Installed(
        adapter=adapter,
        version=image["Config"]["Labels"].get(VERSION_LABEL) or adapter.unpackaged_version,
        sandbox="docker",
        engine=engine.title(),
        image=image["Id"],
        platform=f"Linux {image['Architecture']}, kernel {about.get('KernelVersion', 'unknown')}",
        open=lambda: DockerSandbox(engine, image["Id"], adapter, debug, overlay),
        source=source_title(source),
        capacity=engine.capacity,
    )
