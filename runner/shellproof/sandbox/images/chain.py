"""Builds images on first use, and names them by their content.

The chain is root (Debian) > base > node, for some > harness > profile, for some > lab. Each name covers everything
below it, so a warm run costs one look-up, and a change to the lab's code rebuilds only the thin top layer.
"""

import io
import os
import re
import tarfile
import threading
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import docker.auth
import docker.credentials.errors
import docker.errors

from shellproof.adapters.declaration import ChosenAdapter
from shellproof.errors import LabError
from shellproof.resources import IMAGES
from shellproof.sandbox.base import Announce
from shellproof.sandbox.container import read_image_file
from shellproof.sandbox.engine.client import BOOTSTRAPPED_IMAGE, IMAGE_LABEL, Engine, engine_errors
from shellproof.sandbox.images.build import BuildFailed as BuildFailed
from shellproof.sandbox.images.build import ca_bundle, run_build
from shellproof.sandbox.images.profile_layer import profile_failure, profile_packages, profile_tree
from shellproof.sandbox.images.staging import (
    Tree,
    digest,
    install_failure,
    install_tree,
    lab_tree,
    read_tree,
    trust_tree,
)
from shellproof.sandbox.profile import NO_PROFILE, Profile

OFFICIAL_IMAGE = "debian:trixie-slim"
VERSION_LABEL = "shellproof.harness-version"
HARNESS_DIR = "/opt/harness"
OFFLINE_DOCKERFILE = "offline.Dockerfile"
_building = threading.RLock()


@dataclass(frozen=True)
class Recipe:
    """One image. Its Dockerfile starts `ARG BASE`, `FROM ${BASE}`; with no parent, that is Debian."""

    name: str
    dockerfile: bytes
    parent: "Recipe | None" = None
    context: Tree = field(default_factory=dict)
    # What to tell the user while it builds. Quick builds have none.
    title: str = ""
    network: bool = True
    # Whether the context gets the host's CA bundle. A user's Dockerfile could copy it into the image by accident.
    trust: bool = True
    # The part of the context that names the image, where any state of the rest will do.
    named_by: Tree | None = None

    @property
    def tag(self) -> str:
        below = self.parent.tag if self.parent else os.environ.get("SHELLPROOF_BASE_IMAGE", "")
        content = digest((self.named_by or self.context) | {"Dockerfile": self.dockerfile}, below)
        return f"shellproof/{self.name}:{content}"


def base_recipe(kind: str = "python") -> Recipe:
    folder = IMAGES / "base"
    base = Recipe("base", (folder / "Dockerfile").read_bytes(), title="the base image")
    if kind == "python":
        return base
    return Recipe("node", (folder / "node.Dockerfile").read_bytes(), base, trust_tree(), "the Node base image")


def install_recipe(adapter: ChosenAdapter, inputs: Tree | None = None) -> Recipe:
    """`inputs` stands in for the adapter's `install_tree`."""
    base = base_recipe(adapter.file.base)
    own = adapter.folder / "Dockerfile"
    if not own.is_file() and adapter.file.package is None:
        return base
    dockerfile = (own if own.is_file() else IMAGES / "base" / "harness.Dockerfile").read_bytes()
    context = dict(inputs or install_tree(adapter)) if b"/build" in dockerfile else {}
    # The adapter's other files join the context only when named, so that editing its code reinstalls nothing.
    copies = b" ".join(re.findall(rb"(?im)^\s*(?:COPY|ADD)\s.*", dockerfile.replace(b"\\\n", b" "))).decode().split()
    for name, data in read_tree(adapter.folder, ".").items():
        if any(Path(name).is_relative_to(source) or Path(name).match(source) for source in copies):
            context[name.removeprefix("./")] = data
    title = " ".join(filter(None, (adapter.file.name, adapter.wanted_version)))
    return Recipe(f"{adapter.file.name}-harness", dockerfile, base, context, title)


def harness_recipe(adapter: ChosenAdapter, installed: Recipe | None = None) -> Recipe:
    """`installed` stands in for the adapter's `install_recipe`."""
    installed = installed or install_recipe(adapter)
    # What has to run the harness itself, such as filling a compile cache, does so with no network.
    if (offline := adapter.folder / OFFLINE_DOCKERFILE).is_file():
        return Recipe(f"{adapter.file.name}-prepared", offline.read_bytes(), installed, network=False)
    return installed


def with_profile(harness: Recipe, profile: Profile) -> Recipe:
    """The profile's layer lies below the lab's own code, so that a change to the lab installs no package again."""
    if profile.image_part == NO_PROFILE:
        return harness
    packages = ", ".join(profile_packages(profile))
    dockerfile = (IMAGES / "profile" / "Dockerfile").read_bytes()
    title = packages and f"the profile's layer with {packages}"
    return Recipe("profile", dockerfile, harness, profile_tree(profile), title, network=bool(packages))


def ensure_image(engine: Engine, recipe: Recipe, announce: Announce, labels: dict[str, str] | None = None) -> str:
    """Builds whatever of the chain is missing, and returns the tag."""
    tag = recipe.tag
    with _building:
        if engine.image(tag) is None:
            parent = ensure_image(engine, recipe.parent, announce) if recipe.parent else _root_image(engine, announce)
            if recipe.title:
                announce(f"Building {recipe.title} (first use only)")
            _build(engine, recipe, parent, labels or {}, announce)
    return tag


def lab_recipe(adapter: ChosenAdapter, below: Recipe) -> Recipe:
    dockerfile = (IMAGES / "base" / "lab.Dockerfile").read_bytes()
    return Recipe(adapter.file.name, dockerfile, below, lab_tree(adapter), network=False)


def ensure_harness(engine: Engine, adapter: ChosenAdapter, harness: Recipe, announce: Announce) -> str:
    """As `ensure_image`, with an error that says what is wrong with the version or the source."""
    try:
        return ensure_image(engine, harness, announce)
    except BuildFailed as failure:
        raise (install_failure(adapter, failure.log) if adapter.file.package else failure) from None


def adapter_image(
    engine: Engine,
    adapter: ChosenAdapter,
    announce: Announce,
    profile: Profile = NO_PROFILE,
    harness: Recipe | None = None,
) -> dict[str, Any]:
    """The engine's description of the image that runs this adapter, with the profile's shell and packages."""
    harness = harness or harness_recipe(adapter)
    below = with_profile(harness, profile)
    top = lab_recipe(adapter, below)
    if image := engine.image(top.tag):
        return image
    installed = ensure_harness(engine, adapter, harness, announce)
    # The installer writes this file. An image that installs no package has none.
    version = read_image_file(engine, installed, f"{HARNESS_DIR}/VERSION", 64).decode(errors="replace").strip()
    try:
        ensure_image(engine, below, announce)
    except BuildFailed as failure:
        raise profile_failure(failure.log) or failure from None
    image = engine.image(ensure_image(engine, top, announce, {VERSION_LABEL: version}))
    assert image
    return image


def hub_login() -> dict[str, str]:
    """The user's login for Docker Hub alone, which raises its rate limit. The image is public, so none will do too."""
    try:
        # The SDK warns of a credential helper that isn't installed, and then fails.
        with warnings.catch_warnings(action="ignore"):
            return dict(docker.auth.load_config().resolve_authconfig() or {})
    except (docker.errors.DockerException, docker.credentials.errors.StoreError):
        return {}


def present_root_image(engine: Engine) -> str | None:
    """The Debian image to build on, or None if the engine has none yet."""
    if chosen := os.environ.get("SHELLPROOF_BASE_IMAGE"):
        if engine.image(chosen) is None:
            raise LabError(f"SHELLPROOF_BASE_IMAGE names {chosen}, which the engine doesn't have. Pull it first.")
        return chosen
    return next(filter(engine.image, (BOOTSTRAPPED_IMAGE, OFFICIAL_IMAGE)), None)


def _root_image(engine: Engine, announce: Announce) -> str:
    if present := present_root_image(engine):
        return present
    if engine.is_bootstrapped():
        raise LabError("The engine has no base image yet. Run `make engine` to bootstrap it.")
    announce(f"Pulling {OFFICIAL_IMAGE} (first use only; SHELLPROOF_BASE_IMAGE names another Debian 13 image)")
    with engine_errors(f"pulling {OFFICIAL_IMAGE}"):
        for progress in engine.api.pull(OFFICIAL_IMAGE, stream=True, decode=True, auth_config=hub_login()):
            if "error" in progress:
                raise LabError(f"Pulling {OFFICIAL_IMAGE} failed: {progress['error']}")
    return OFFICIAL_IMAGE


def _build(engine: Engine, recipe: Recipe, parent: str, labels: dict[str, str], announce: Announce) -> None:
    files = recipe.context | {"Dockerfile": recipe.dockerfile}
    # The bundle isn't part of the image's name: it differs between machines, and only lets downloads through.
    if recipe.network and recipe.trust and (bundle := ca_bundle()):
        files["build/ca.pem"] = bundle.read_bytes()
    run_build(
        engine,
        pack_tree(files),
        tag=recipe.tag,
        parent=parent,
        labels={IMAGE_LABEL: recipe.name, **labels},
        network=recipe.network,
        title=recipe.title or recipe.name,
        announce=announce,
    )


def pack_tree(tree: Tree) -> io.BytesIO:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, data in sorted(tree.items()):
            member = tarfile.TarInfo(name)
            member.size = len(data)
            member.mode = 0o755 if data.startswith((b"#!", b"\x7fELF")) else 0o644
            archive.addfile(member, io.BytesIO(data))
    packed.seek(0)
    return packed
