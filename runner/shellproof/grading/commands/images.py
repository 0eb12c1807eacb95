"""The image of a case. From the bottom: a language's tools, another Python, the case's setup, the lab's helpers."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import filelock

from shellproof.errors import LabError
from shellproof.grading.cases.case import Case
from shellproof.grading.evidence.errors import explain_setup
from shellproof.grading.records import BrokenCase
from shellproof.grading.trees import pack_files
from shellproof.resources import IMAGES, cache_dir
from shellproof.sandbox.base import Announce
from shellproof.sandbox.engine.client import Engine
from shellproof.sandbox.images.chain import BuildFailed, Recipe, base_recipe, ensure_image
from shellproof.sandbox.images.staging import read_tree, trust_tree
from shellproof.sandbox.progress import reporting_stage

_FROM = b"FROM ${BASE}\n"
_CLOCK = "grading-clock"
# The snapshot gets a history of one tagged commit, for the projects that take their version from git.
# A setup that makes its own history gets none.
_SETUP = b"""ARG BASE
FROM ${BASE}
COPY build /build
COPY case /case
RUN mkdir -p /workspace && cd /workspace && rm -rf .git && tar -xf /case/snapshot.tar && . /build/trust.sh \\
    && git config --system --add safe.directory /workspace \\
    && { grep -q 'git init' /case/setup.sh || { git init -q && git add --all --force \\
    && git -c user.name=shellproof -c user.email=shellproof@localhost commit -q --allow-empty -m Snapshot \\
    && git tag -- "$(cat /case/tag)"; }; } \\
    && PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 npm_config_cache=/build/npm bash -e /case/setup.sh \\
    && chown -R 1000:1000 /workspace && rm -rf /build /case
"""
_EMPTY_WORKSPACE = b"ARG BASE\nFROM ${BASE}\nRUN install -d -o 1000 -g 1000 /workspace\n"


def _language_tools(language: str) -> Recipe:
    base = base_recipe("node" if language == "javascript" else "python")
    clock = Recipe(_CLOCK, (IMAGES / _CLOCK / "Dockerfile").read_bytes(), base)
    if language == "other":
        return clock
    folder = IMAGES / f"grading-{language}"
    context = trust_tree() | {f"build/{lock.name}": lock.read_bytes() for lock in folder.glob("*.lock")}
    title = f"the {language.title()} test tools"
    return Recipe(folder.name, (folder / "Dockerfile").read_bytes(), clock, context, title)


def _other_python(version: str, below: Recipe) -> Recipe:
    folder = IMAGES / "grading-python"
    inputs = {"build/version": version.encode(), "build/install_python.py": (folder / "install_python.py").read_bytes()}
    dockerfile = (folder / "version.Dockerfile").read_bytes()
    return Recipe("grading-python-version", dockerfile, below, trust_tree() | inputs, f"Python {version}")


def case_recipe(case: Case) -> Recipe:
    """Setup is a build, so it alone has a network, and runs once. A case without one shares its language's image."""
    file = case.file
    recipe = _language_tools(file.language)
    if file.python:
        recipe = _other_python(file.python, recipe)
    if case.commands.setup:
        if (helpers := IMAGES / f"grading-{file.language}" / "setup").is_dir():
            dockerfile = helpers.with_suffix(".Dockerfile").read_bytes()
            recipe = Recipe("grading-setup-tools", dockerfile, recipe, read_tree(helpers, "setup"), network=False)
        inputs = {
            "case/snapshot.tar": pack_files(case.snapshot),
            "case/setup.sh": case.commands.setup.encode(),
            "case/tag": file.version_tag.encode(),
        }
        recipe = Recipe("grading-case", _SETUP, recipe, trust_tree() | inputs, f"the setup of {case.name}")
    return toolchain_recipe(file.language, recipe)


def toolchain_recipe(language: str, below: Recipe | None = None) -> Recipe:
    """The lab's helpers for a language, on top of `below` or else of the language's test tools."""
    below = below or _language_tools(language)
    if language == "other":
        return Recipe("grading-other", _EMPTY_WORKSPACE, below, network=False)
    folder = IMAGES / f"grading-{language}"
    dockerfile, helpers = (folder / "tools.Dockerfile").read_bytes(), read_tree(folder / "tools", "tools")
    return Recipe(f"{folder.name}-tools", dockerfile, below, helpers, network=False)


def agent_tools(case: Case) -> Recipe:
    """The case's tools and setup as one layer, to go on an agent's image, so that the agent can run its tests."""
    # The workspace brings its own `.git` and `.github`, and the snapshot's must not show through.
    stages, steps, layer = b"", b"RUN rm -rf /workspace/.git /workspace/.github\n", case_recipe(case)
    context: dict[str, bytes] = {}
    while layer.parent:
        earlier, _, own = layer.dockerfile.partition(b"ARG BASE\n")[2].rpartition(_FROM)
        # The agent's image may have the same links already, such as the one to Node.
        if layer.name != _CLOCK:
            stages, steps = earlier + stages, own.replace(b"ln -s ", b"ln -sf ") + steps
        context |= layer.context
        layer = layer.parent
    return Recipe("grading-agent", b"ARG BASE\n" + stages + _FROM + steps, None, context, "the agent's test tools")


def case_image(engine: Engine, case: Case, announce: Announce) -> str:
    """Builds what is missing of the case's image, and returns its tag. Raises BrokenCase when the case is at fault."""
    recipe = case_recipe(case)
    if engine.image(tag := recipe.tag):
        return tag
    layers = [recipe]
    while layers[0].parent:
        layers.insert(0, layers[0].parent)
    for layer in layers:
        # Several commands may start at once on a new machine, and one build serves them all.
        with reporting_stage(announce, f"{case.name}: building the image"), cache_lock(layer.tag.split(":")[-1]):
            try:
                ensure_image(engine, layer, announce)
            except BuildFailed as failure:
                if layer.name == "grading-case":
                    raise BrokenCase(f"setup failed: {explain_setup(failure.log)}") from None
                if layer.name == "grading-python-version":
                    raise LabError(f"{failure}\nChange `python` in {case.path}, or leave it out.") from None
                raise
    return tag


@contextlib.contextmanager
def cache_lock(name: str) -> Iterator[Path]:
    """Holds a lock across processes, and yields the folder of baselines."""
    folder = cache_dir() / "baselines"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(folder / f"{name}.lock"):
            yield folder
    except OSError as error:
        raise LabError(f"Can't use the cache {folder}: {error.strerror}. Set SHELLPROOF_CACHE.") from None
