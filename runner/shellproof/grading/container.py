"""Fresh containers in which a case's commands run, and the images that they start from."""

import contextlib
import io
import json
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from shellproof.model.adapter import Limits
from shellproof.model.errors import Interrupted, LabError
from shellproof.resources import IMAGES, PACKAGE
from shellproof.sandbox.attach import Attachment
from shellproof.sandbox.container import attach_and_start, create_container
from shellproof.sandbox.engine import Engine
from shellproof.sandbox.images import Recipe, base_recipe
from shellproof.sandbox.ownership import remove_container
from shellproof.sandbox.staging import read_tree

TRUST = "build/trust.sh"
# The guest ends a command that overruns. This is for a guest that has itself stopped answering.
GRACE_SECONDS = 120


class File(NamedTuple):
    data: bytes
    kind: Literal["file", "program", "link", "absent"] = "file"


@dataclass(frozen=True)
class CommandResult:
    # None after a timeout.
    status: int | None
    seconds: float
    output: str
    reports: dict[str, bytes]
    # The watched files that the command changed.
    altered: list[str]


def trust_tree() -> dict[str, bytes]:
    return {TRUST: (IMAGES / "base" / TRUST).read_bytes()}


def toolchain_recipe(language: str) -> Recipe:
    """The test tools of a language, and on top of them the lab's helpers."""
    folder, name = IMAGES / f"grading-{language}", f"grading-{language}"
    lock = folder / "requirements.lock"
    context = trust_tree() | {"build/requirements.lock": lock.read_bytes()} if lock.is_file() else {}
    title = f"the {language.title()} test tools"
    tools = Recipe(name, (folder / "Dockerfile").read_bytes(), base_recipe(), context, title)
    helpers = read_tree(folder / "tools", "tools")
    return Recipe(f"{name}-tools", (folder / "tools.Dockerfile").read_bytes(), tools, helpers, network=False)


class GradingContainer:
    """One container with no network. Its commands share a workspace, and no process outlives its command."""

    def __init__(self, engine: Engine, image: str, limits: Limits) -> None:
        self._engine = engine
        program = (PACKAGE / "guest" / "grading" / "command_runner.py").read_text()
        argv = ["/usr/bin/python3", "-IS", "-c", program, "in-container"]
        self._container = create_container(
            engine, image, argv, limits, {"cap_add": ["SETUID"]}, user="0:1000", entrypoint=[], working_dir="/"
        )
        try:
            self._attachment: Attachment = attach_and_start(engine, self._container)
        except BaseException:
            self.remove()
            raise
        self._reader = io.BufferedReader(self._attachment, 256 * 1024)

    def run(
        self, command: str, env: Mapping[str, str], seconds: float, files: Mapping[str, File], watch: Sequence[str]
    ) -> CommandResult:
        """Puts `files` in place first. Their names are relative to the workspace."""
        ordered = sorted(files.items(), key=lambda item: item[1].kind != "absent")
        listing = [(name, file.kind, len(file.data)) for name, file in ordered]
        request = {"command": command, "env": dict(env), "seconds": seconds, "files": listing, "watch": list(watch)}
        watchdog = threading.Timer(seconds + GRACE_SECONDS, self.hang_up)
        watchdog.daemon = True
        watchdog.start()
        try:
            self._attachment.write(json.dumps(request).encode() + b"\n" + b"".join(file.data for _, file in ordered))
            answer = json.loads(self._reader.readline())
            reports = {name: self._reader.read(size) for name, size in answer["files"]}
            if [len(data) for data in reports.values()] != [size for _, size in answer["files"]]:
                raise ValueError
        except (OSError, ValueError):
            stderr_tail = self._attachment.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise LabError(f"A grading container stopped answering. {stderr_tail}".strip()) from None
        finally:
            watchdog.cancel()
        return CommandResult(answer["status"], answer["seconds"], answer["output"], reports, answer["altered"])

    def hang_up(self) -> None:
        """The guest exits at the end of its input, and the engine then removes the container."""
        self._attachment.hang_up()

    def remove(self) -> None:
        with contextlib.suppress(LabError):
            remove_container(self._engine, self._container)


class GradingContainers:
    """Hands out containers, and makes sure at the end that all are gone."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.closed = False
        self._open: set[GradingContainer] = set()
        self._removals: list[threading.Thread] = []
        self._lock = threading.Lock()

    @contextlib.contextmanager
    def fresh(self, image: str, limits: Limits, started: GradingContainer | None = None) -> Iterator[GradingContainer]:
        """`started` is one that was made ahead of time, and never used."""
        container = started or GradingContainer(self.engine, image, limits)
        try:
            with self._lock:
                self._open.add(container)
            if self.closed:
                raise Interrupted("Interrupted.")
            yield container
        except LabError:
            if self.closed:
                raise Interrupted("Interrupted.") from None
            raise
        finally:
            container.hang_up()
            # The next command needn't wait for this.
            removal = threading.Thread(target=container.remove, daemon=True)
            removal.start()
            with self._lock:
                self._open.discard(container)
                self._removals = [*filter(threading.Thread.is_alive, self._removals), removal]

    def close(self) -> None:
        """Also ends the commands that are running, whose callers get `Interrupted`."""
        self.closed = True
        with self._lock:
            containers, removals = list(self._open), list(self._removals)
        for container in containers:
            container.hang_up()
        for removal in removals:
            removal.join()
