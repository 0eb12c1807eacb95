"""The image of a Harbor task: its own Dockerfile, with what the lab needs on top."""

import dataclasses
import io
import os
import posixpath
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from dockerfile_parse import DockerfileParser  # type: ignore[import-untyped]

from shellproof.errors import InputError
from shellproof.files.yaml_file import read_text
from shellproof.sandbox.base import Announce
from shellproof.sandbox.engine.client import Engine
from shellproof.sandbox.images.build_context import read_build_context
from shellproof.sandbox.images.chain import BuildFailed, Recipe, base_recipe, ensure_image
from shellproof.sandbox.logs import last_lines

# The lab's own root image is Debian 13, and it stands in for these names. An engine with no registry has only it.
_DEBIAN_13 = re.compile(r"(?im)^([ \t]*FROM[ \t]+)(?:docker\.io/)?(?:library/)?debian:(?:trixie|13)(?:-slim)?(?=\s|$)")
# The agent can't own these folders, because the system or the lab needs them.
_RESERVED = re.compile(
    r"/(usr|usr/local|opt|var|tmp)?|/(bin|sbin|lib|etc|dev|proc|sys|lab|logs|tests|solution|sandbox|pristine)(/.*)?"
)
_UNSUPPORTED = "shellproof: unsupported: "
_AS_ROOT = f"""\
ARG BASE
FROM ${{BASE}}
USER root
RUN command -v apt-get || {{ echo '{_UNSUPPORTED}an image without apt; use one based on Debian or Ubuntu'; false; }}
"""
_WORKDIR = f"""\
ARG BASE
FROM ${{BASE}}
RUN python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' \\
    || {{ echo '{_UNSUPPORTED}an image whose python3 is older than 3.11'; false; }}
"""


def read_environment(task: Path, docker_image: str, workdir: str, problems: list[str]) -> tuple[Recipe, str]:
    """Reads a task's `environment` folder.

    Args:
        task: The task's folder.
        docker_image: The image that task.toml names. It is used when there is no Dockerfile.
        workdir: The working folder that task.toml names, which comes before the Dockerfile's.
        problems: Whatever isn't supported is added here.

    Returns:
        The recipe of the task's image, and the folder that the agent works in.
    """
    path = task / "environment" / "Dockerfile"
    if docker_image and not path.exists():
        if not re.fullmatch(r"[\w./:@-]+", docker_image, re.ASCII):
            raise InputError(f"{task / 'task.toml'}: environment.docker_image: {docker_image!r} isn't an image's name")
        text, context = f"FROM {docker_image}\n", {}
    else:
        text, context = read_text(path), read_build_context(path.parent)
    found, entrypoint = "", 0
    for line, word, rest in _instructions(text):
        if word == "FROM":
            # A stage that builds on an earlier one keeps its settings.
            if not re.search(rf"(?i)\bAS\s+{re.escape(rest.split()[0])}\s", text):
                found, entrypoint = "", 0
        elif word == "WORKDIR":
            found = posixpath.join(found or "/", rest.strip("\"'"))
        elif word == "ARG" and re.search(r"(?:^| )BASE(?:=| |$)", rest):
            problems.append(f"{path}:{line}: a build argument named BASE, which the lab sets itself")
        elif word == "ENTRYPOINT":
            entrypoint = 0 if rest.replace(" ", "") == "[]" else line
        elif word in ("RUN", "COPY", "ADD") and re.search(
            r"^(--\S+ )*--(mount|link|chmod)|(?<!<)<<-?[\"']?[A-Za-z]", rest
        ):
            problems.append(f"{path}:{line}: BuildKit's syntax (heredocs, --mount, --link, --chmod)")
    if entrypoint:
        problems.append(f"{path}:{entrypoint}: an ENTRYPOINT, which starts something before the agent")
    workdir = "/" + posixpath.normpath(posixpath.join("/", workdir or found)).lstrip("/")
    if _RESERVED.fullmatch(workdir) or "$" in workdir or not workdir.isprintable():
        problems.append(
            f"{path}: the working folder {workdir}. Only changes in that folder reach the verifier, so the task needs "
            "one of its own, such as /app: set WORKDIR, or environment.workdir in task.toml"
        )
    return _recipe(task, text, context, workdir), workdir


def ensure_task_image(engine: Engine, recipe: Recipe, announce: Announce) -> str:
    """Builds a recipe from `read_environment`, and returns its tag.

    Raises:
        InputError: The engine lacks an image that the Dockerfile names, or the task's image can't be built or used.
    """
    own = recipe
    while own.parent:
        own = own.parent
    if engine.image(own.tag) is None:
        # A build would pull them unasked.
        for name in _named_images(own.dockerfile.decode()):
            if "$" in name:
                raise InputError(f"{own.title}: an image name with a variable, {name}, isn't supported")
            if engine.image(name) is None:
                raise InputError(f"{own.title} needs {name}, which the engine doesn't have. Run: docker pull {name}")
    try:
        return ensure_image(engine, recipe, announce)
    except BuildFailed as failure:
        if said := re.search(rf"(?m)^{_UNSUPPORTED}(.*)", failure.log):
            raise InputError(f"This Harbor task needs what shellproof doesn't support: {said[1]}") from None
        raise InputError(f"Building {own.title} failed:\n{last_lines(failure.log)}") from None


def _recipe(task: Path, text: str, context: dict[str, bytes], workdir: str) -> Recipe:
    dockerfile = "ARG BASE\n" + _DEBIAN_13.sub(r"\1${BASE}", text)
    # Windows keeps no such bit, and there `os.access` says yes to every file, as `docker build` does.
    executable = tuple(name for name in sorted(context) if os.access(task / "environment" / name, os.X_OK))
    title = f"the image of {task.resolve().name}"
    own = Recipe("task", dockerfile.encode(), None, context, title, trust=False, executable=executable)
    as_root = Recipe("task-root", _AS_ROOT.encode(), own, network=False)
    base = dataclasses.replace(base_recipe(), name="task-base", parent=as_root, title="")
    owning = f"RUN mkdir -p {shlex.quote(workdir)} && chown -hR 1000:1000 {shlex.quote(workdir)}\n"
    return Recipe("task-ready", (_WORKDIR + owning).encode(), base, network=False)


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


def _named_images(text: str) -> Iterator[str]:
    """The images that a build starts from or copies from, apart from its own stages."""
    stages, defaults = {"scratch", "${base}"}, {}
    for _, word, rest in _instructions(text):
        words = [each for each in rest.split() if not each.startswith("--")]
        names = words[:1] if word == "FROM" else re.findall(r"^(?:--\S+ )*?--from=(\S+)", rest)
        if word == "ARG" and "=" in rest:
            defaults[rest.partition("=")[0]] = rest.partition("=")[2].strip("\"'")
        for name in names:
            if name.lower() not in stages and not name.isdigit():
                yield re.sub(r"\$\{?(\w+)\}?", lambda found: defaults.get(found[1], found[0]), name)
        if word == "FROM" and len(words) == 3:
            stages.add(words[2].lower())
