"""The images of a Harbor task: built as Docker would build them, with only the lab's own folder on top."""

import hashlib
import io
import json
import os
import re
import tarfile
import tempfile
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from dockerfile_parse import DockerfileParser  # type: ignore[import-untyped]

from shellproof.errors import InputError
from shellproof.files.yaml_file import read_text
from shellproof.sandbox.base import Announce
from shellproof.sandbox.engine.client import IMAGE_LABEL, Engine
from shellproof.sandbox.images.build import run_build
from shellproof.sandbox.images.build_context import context_paths
from shellproof.sandbox.images.chain import BuildFailed, Recipe, base_recipe, ensure_image, present_root_image
from shellproof.sandbox.images.staging import digest
from shellproof.sandbox.logs import last_lines

MAX_CONTEXT_BYTES = 4 * 1024**3
# The lab's own root image is Debian 13, and it stands in for these names where the engine lacks them.
_DEBIAN_13 = re.compile(r"(?:docker\.io/)?(?:library/)?debian:(?:trixie|13)(?:-slim)?")
_BUILDKIT = re.compile(r"^(--\S+ )*--(mount|link|chmod|parents|exclude|network)|(?:^|\s)\d?<<-?[\"']?[A-Za-z]")
_building = threading.Lock()


@dataclass(frozen=True)
class BuiltImage:
    """A task's image with the lab's runtime, and the settings that it had before."""

    recipe: Recipe
    config: dict[str, Any]


@dataclass(frozen=True)
class TaskImage:
    folder: Path
    dockerfile: str
    # Where in the build's context the folder's files are. None when the image takes none of them.
    prefix: str | None

    def digest(self) -> str:
        """A hash of the Dockerfile, and of the names, modes and contents of the files that it can copy."""
        found = hashlib.sha256(self.dockerfile.encode())
        try:
            for name, path in self._paths():
                found.update(os.fsencode(f"\0{name}\0{path.lstat().st_mode}\0"))
                if path.is_symlink():
                    found.update(os.fsencode(os.readlink(path)))
                elif path.is_file():
                    with path.open("rb") as file:
                        found.update(hashlib.file_digest(file, "sha256").digest())
        except OSError as error:
            raise InputError(f"{error.filename}: can't read it: {error.strerror}") from None
        return found.hexdigest()

    def build(self, engine: Engine, announce: Announce) -> BuiltImage:
        """Raises InputError if the engine lacks an image that the Dockerfile names, or if the build fails."""
        runtime = Recipe(
            "task-runtime", Path(__file__).with_name("runtime.Dockerfile").read_bytes(), base_recipe(), network=False
        )
        ensure_image(engine, runtime, announce)
        title = f"the image in {self.folder.resolve().parent.name}/{self.folder.name}"
        dockerfile, below = self.dockerfile, []
        # A build would pull them unasked.
        for name in _named_images(dockerfile):
            if "$" in name:
                raise InputError(f"{title}: an image name with a variable, {name}, isn't supported")
            if engine.image(name) is None and _DEBIAN_13.fullmatch(name) and (root := present_root_image(engine)):
                dockerfile, name = re.sub(rf"(?<![\w./:-]){re.escape(name)}(?![\w.@-])", root, dockerfile), root
            if (image := engine.image(name)) is None:
                raise InputError(f"{title} needs {name}, which the engine doesn't have. Run: docker pull {name}")
            below.append(image["Id"])
        tag = f"shellproof/task:{digest({}, self.digest(), *below)}"
        with _building, tempfile.TemporaryFile() as context:
            if engine.image(tag) is None:
                announce(f"Building {title} (first use only)")
                self._pack(dockerfile, context)
                # Every build of the lab sets BASE. Here it must keep the Dockerfile's own value.
                options: dict[str, Any] = {
                    "parent": _defaults(dockerfile).get("BASE", ""),
                    "labels": {IMAGE_LABEL: "task"},
                }
                try:
                    run_build(engine, context, tag=tag, network=True, title=title, announce=announce, **options)
                except BuildFailed as failure:
                    raise InputError(f"Building {title} failed:\n{last_lines(failure.log)}") from None
        on_top = f"FROM {tag}\nCOPY --from={runtime.tag} /lab/runtime /lab/runtime\n"
        ensure_image(engine, ready := Recipe("task-ready", on_top.encode(), network=False), announce)
        return BuiltImage(ready, (engine.image(tag) or {})["Config"])

    def _paths(self) -> list[tuple[str, Path]]:
        if self.prefix is None:
            return []
        names = context_paths(self.folder, dockerignore=not self.prefix)
        paths = [(self.prefix + Path(name).as_posix(), self.folder / name) for name in names]
        if sum(path.lstat().st_size for _, path in paths) > MAX_CONTEXT_BYTES:
            raise InputError(f"{self.folder}: the folder is over the limit of {MAX_CONTEXT_BYTES >> 30} GB")
        return [(name, path) for name, path in paths if name != "Dockerfile"]

    def _pack(self, dockerfile: str, out: IO[bytes]) -> None:
        """Modes, times, links and empty folders are kept, because a task may be about them."""

        def as_root(member: tarfile.TarInfo) -> tarfile.TarInfo:
            # Windows keeps no such bit, and there `docker build` makes every file executable.
            mode = member.mode & 0o755 | 0o111 if os.name == "nt" else member.mode
            member.uid, member.gid, member.uname, member.gname, member.mode = 0, 0, "", "", mode
            return member

        with tarfile.open(fileobj=out, mode="w") as archive:
            for name, path in self._paths():
                archive.add(path, name, recursive=False, filter=as_root)
            member = tarfile.TarInfo("Dockerfile")
            member.size = len(dockerfile.encode())
            archive.addfile(member, io.BytesIO(dockerfile.encode()))
        out.seek(0)


def read_task_image(folder: Path, docker_image: str, workdir: str | None, problems: list[str]) -> TaskImage:
    """Reads the folder that defines an image.

    Args:
        folder: The task's `environment` or `tests`.
        docker_image: The image that task.toml names. As in Harbor, it comes before a Dockerfile.
        workdir: Where a folder with no Dockerfile is copied to. Empty means the image's own, and None nowhere.
        problems: Whatever isn't supported is added here.
    """
    path = folder / "Dockerfile"
    if docker_image:
        if workdir is None or path.exists() or not folder.is_dir() or not any(folder.iterdir()):
            return TaskImage(folder, f"FROM {docker_image}\n", None)
        return TaskImage(
            folder, f"FROM {docker_image}\nCOPY {json.dumps(['files', f'{workdir or chr(46)}/'])}\n", "files/"
        )
    text = read_text(path)
    problems += [
        f"{path}:{line}: BuildKit's syntax, such as a heredoc or --mount"
        for line, word, rest in _instructions(text)
        if word in ("RUN", "COPY", "ADD") and _BUILDKIT.search(re.sub(r"(?<![<-])(\"[^\"]*\"|'[^']*')", "", rest))
    ][:1]
    return TaskImage(folder, text, "")


def _instructions(text: str) -> Iterator[tuple[int, str, str]]:
    """Each instruction of a Dockerfile: its first line's number, its word in capitals, and the rest."""
    # Docker reads on past a blank line in an instruction. The parser does so only past a comment.
    commented = re.sub(r"(?m)^[ \t\r]*$", "#", text)
    for each in DockerfileParser(fileobj=io.BytesIO(commented.encode())).structure:
        word, *rest = f"{each['instruction']} {each['value']}".split()
        if word.endswith("\\"):
            # The parser doesn't join a line that breaks straight after its first word, or within it.
            word, *rest = re.sub(r"\\[ \t\r]*\n", "", each["content"]).split() or [""]
        if rest and word != "COMMENT":
            yield each["startline"] + 1, word.upper(), " ".join(rest)


def _defaults(text: str) -> dict[str, str]:
    """The default values of the build's arguments."""
    pairs = (rest.partition("=") for _, word, rest in _instructions(text) if word == "ARG")
    return {name: value.strip("\"'") for name, given, value in reversed(list(pairs)) if given}


def _named_images(text: str) -> Iterator[str]:
    """The images that a build starts from or copies from, apart from its own stages."""
    stages, defaults = {"scratch"}, _defaults(text)
    for _, word, rest in _instructions(text):
        words = [each for each in rest.split() if not each.startswith("--")]
        for written in words[:1] if word == "FROM" else re.findall(r"^(?:--\S+ )*?--from=(\S+)", rest):
            name = re.sub(r"\$\{?(\w+)\}?", lambda found: defaults.get(found[1], found[0]), written)
            if name.lower() not in stages and not name.isdigit():
                yield name
        if word == "FROM" and len(words) == 3:
            stages.add(words[2].lower())
