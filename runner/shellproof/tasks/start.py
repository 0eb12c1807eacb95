"""What every container of a task starts from. It is packed once, so the verifier sees the tree that the agent saw."""

import contextlib
from collections.abc import Callable, Collection, Mapping
from pathlib import Path, PurePosixPath
from typing import IO

from shellproof.adapters.declaration import Limits
from shellproof.errors import LabError
from shellproof.files.secrets import Secrets
from shellproof.sandbox.engine import ownership
from shellproof.sandbox.engine.client import Engine, EngineUnavailable
from shellproof.sandbox.images.staging import digest
from shellproof.sandbox.observers import GUEST_ENTRY
from shellproof.tasks.container import SUPERVISOR, TaskContainer
from shellproof.tasks.hiding.known import MAX_SETTINGS_BYTES, may_hold_settings, secrets_in
from shellproof.tasks.load.agent_type import HOME
from shellproof.tasks.load.file import WORKSPACE
from shellproof.tasks.load.task import Task, TaskJob
from shellproof.tasks.load.workspace import Archive, Revision, pack_workspace
from shellproof.tasks.record import MAX_START_BYTES

GIT_IDENTITY = "[user]\n\tname = agent\n\temail = agent@shellproof.invalid\n"


class StartingTree:
    """A task's workspace and hidden files, as archives. Close it when the last container has started.

    Args:
        task: The task.
        private: Files and folders of the host that must stay out of a copied workspace, beside the task's results.

    Raises:
        InputError: The workspace, the repository or the hidden files can't be read.
    """

    def __init__(self, task: Task, private: Collection[Path]) -> None:
        self.task = task
        self.limits = Limits(memory_mb=task.file.limits.memory_mb, processes=task.file.limits.processes)
        # The workspace's files and folders that git ignores, once a container has said so.
        self.ignored: set[str] = set()
        self._hidden: dict[str, Archive] = {}
        with contextlib.ExitStack() as stack:
            self._workspace = stack.enter_context(contextlib.closing(Archive()))
            # A Harbor task's image is its starting tree.
            self.checkout = Revision()
            if not task.harbor:
                self.checkout = pack_workspace(task, self._workspace, [*private, task.folder / "results"])
                self._workspace.add_text(f"{HOME}/.gitconfig", GIT_IDENTITY)
            self._workspace.seal()
            for job in filter(None, (task.verifier, task.solution)):
                archive = self._hidden[job.place] = stack.enter_context(contextlib.closing(Archive()))
                archive.add_hidden(job)
                archive.seal()
            self.close = stack.pop_all().close

    def tree_fingerprint(self, skip: Callable[[str], bool] = lambda _: False) -> str:
        """A digest of the files that the agent starts with, less those of a copied workspace that `skip` picks."""
        if harbor := self.task.harbor:
            return digest({}, harbor.image.digest())
        top = WORKSPACE.lstrip("/") + "/"
        return digest({}, self.checkout.commit or self._workspace.digest(lambda name: skip(name.removeprefix(top))))

    def fingerprint(self, prompt_fingerprint: str) -> str:
        """A digest of all that makes two runs attempts at the same task."""
        task, file = self.task, self.task.file
        parts: list[object] = [prompt_fingerprint, self.tree_fingerprint(), file.languages, file.environment]
        if verifier := task.verifier:
            parts += [verifier.command, verifier.env, file.verify, self._hidden[verifier.place].digest()]
        if harbor := task.harbor:
            parts += [
                harbor.file.verifier,
                harbor.file.artifacts,
                harbor.verifier_image and harbor.verifier_image.digest(),
            ]
        return digest({}, repr(parts))

    def hidden(self, job: TaskJob) -> IO[bytes]:
        """A job's files, as an archive for its container."""
        return self._hidden[job.place].file

    def texts(self) -> dict[str, str] | None:
        """The text files of a small copied workspace that git doesn't ignore. None for any other starting tree."""
        texts = None if self.task.repository or self.task.harbor else self._workspace.texts(MAX_START_BYTES)
        return texts and {path: text for path, text in texts.items() if not self._is_ignored(path)}

    def secrets(self, more_settings: Mapping[str, bytes]) -> Secrets:
        """The credentials in the workspace's settings and ignored files, and in further files of settings."""

        def wanted(path: str) -> bool:
            return may_hold_settings(path, self._is_ignored(path))

        files = self._workspace.contents(WORKSPACE, wanted, MAX_SETTINGS_BYTES)
        code = [text for path, text in (self.texts() or {}).items() if not wanted(path)]
        return secrets_in({**files, **more_settings}, [*files, *code])

    def _is_ignored(self, path: str) -> bool:
        return path in self.ignored or any(f"{folder}/" in self.ignored for folder in PurePosixPath(path).parents)

    def container(
        self, engine: Engine, title: str, image: str, network: str, job: TaskJob | None = None
    ) -> TaskContainer:
        """A container with the workspace, not yet started. Hidden files are in it only when it is for their job."""
        argv = ["python3", "-IS", GUEST_ENTRY, "task_supervisor"]
        container = TaskContainer(engine, title, image, argv, network, self.limits, SUPERVISOR)
        container.preparation = {"checkout": self.checkout.arguments, "workspace": WORKSPACE}
        container.put(self._workspace.file)
        if job:
            container.put(self.hidden(job))
        return container


def prompt_fingerprint(prompt: str | None) -> str:
    return digest({}, repr(prompt))


def connect() -> Engine:
    """The Docker engine, cleared of containers whose lab has died. Raises LabError when none answers."""
    try:
        return ownership.connect()
    except EngineUnavailable as error:
        raise LabError(str(error).replace(", or use --sandbox local", "")) from None
