"""Builds images on first use, and names them by their content.

The chain is root (Debian) > base > node, for some > harness > profile, for some > lab. Each name covers everything
below it, so a warm run costs one look-up, and a change to the lab's code rebuilds only the thin top layer.
"""

import io
import os
import re
import tarfile
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import docker.errors

from shellproof.model.adapter import ChosenAdapter
from shellproof.model.errors import LabError
from shellproof.model.profile import NO_PROFILE, Profile
from shellproof.resources import IMAGES
from shellproof.sandbox.base import Announce
from shellproof.sandbox.container import read_image_file
from shellproof.sandbox.engine import BOOTSTRAPPED_IMAGE, IMAGE_LABEL, Engine, engine_errors
from shellproof.sandbox.profile_layer import profile_failure, profile_packages, profile_tree
from shellproof.sandbox.staging import Tree, digest, install_failure, install_tree, lab_tree, last_lines, read_tree

OFFICIAL_IMAGE = "debian:trixie-slim"
VERSION_LABEL = "shellproof.harness-version"
HARNESS_DIR = "/opt/harness"
_PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy")
_CA_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "PIP_CERT")
_building = threading.RLock()


class BuildFailed(LabError):
    def __init__(self, title: str, log: str) -> None:
        super().__init__(f"Building {title} failed:\n{last_lines(log)}")
        self.log = log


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
    # The context's executable files. With None, those are the scripts and the programs.
    executable: tuple[str, ...] | None = None

    @property
    def tag(self) -> str:
        below = self.parent.tag if self.parent else os.environ.get("SHELLPROOF_BASE_IMAGE", "")
        content = digest(self.context | {"Dockerfile": self.dockerfile}, below, *self.executable or ())
        return f"shellproof/{self.name}:{content}"


def base_recipe(kind: str = "python") -> Recipe:
    folder = IMAGES / "base"
    base = Recipe("base", (folder / "Dockerfile").read_bytes(), title="the base image")
    if kind == "python":
        return base
    trust = {"build/trust.sh": (folder / "build" / "trust.sh").read_bytes()}
    return Recipe("node", (folder / "node.Dockerfile").read_bytes(), base, trust, "the Node base image")


def harness_recipe(adapter: ChosenAdapter) -> Recipe:
    base = base_recipe(adapter.file.base)
    own = adapter.folder / "Dockerfile"
    if not own.is_file() and adapter.file.package is None:
        return base
    dockerfile = (own if own.is_file() else IMAGES / "base" / "harness.Dockerfile").read_bytes()
    context = install_tree(adapter) if b"/build" in dockerfile else {}
    # The adapter's other files join the context only when named, so that editing its code reinstalls nothing.
    copies = b" ".join(re.findall(rb"(?im)^\s*(?:COPY|ADD)\s.*", dockerfile.replace(b"\\\n", b" "))).decode().split()
    for name, data in read_tree(adapter.folder, ".").items():
        if any(Path(name).is_relative_to(source) or Path(name).match(source) for source in copies):
            context[name.removeprefix("./")] = data
    title = " ".join(filter(None, (adapter.file.name, adapter.wanted_version)))
    installed = Recipe(f"{adapter.file.name}-harness", dockerfile, base, context, title)
    # What has to run the harness itself, such as filling a compile cache, does so with no network.
    if (offline := adapter.folder / "offline.Dockerfile").is_file():
        return Recipe(f"{adapter.file.name}-prepared", offline.read_bytes(), installed, network=False)
    return installed


def _profile_recipe(harness: Recipe, profile: Profile) -> Recipe:
    """It lies below the lab's own code, so that a change to the lab installs no package again."""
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
            _build(engine, recipe, parent, labels or {})
    return tag


def adapter_image(
    engine: Engine, adapter: ChosenAdapter, announce: Announce, profile: Profile = NO_PROFILE
) -> dict[str, Any]:
    """The engine's description of the image that runs this adapter, with the profile's shell and packages."""
    harness = below = harness_recipe(adapter)
    if profile.image_part != NO_PROFILE:
        below = _profile_recipe(harness, profile)
    dockerfile = (IMAGES / "base" / "lab.Dockerfile").read_bytes()
    top = Recipe(adapter.file.name, dockerfile, below, lab_tree(adapter), network=False)
    if image := engine.image(top.tag):
        return image
    try:
        installed = ensure_image(engine, harness, announce)
    except BuildFailed as failure:
        raise (install_failure(adapter, failure.log) if adapter.file.package else failure) from None
    # The installer writes this file. An image that installs no package has none.
    version = read_image_file(engine, installed, f"{HARNESS_DIR}/VERSION", 64).decode(errors="replace").strip()
    try:
        ensure_image(engine, below, announce)
    except BuildFailed as failure:
        raise profile_failure(failure.log) or failure from None
    image = engine.image(ensure_image(engine, top, announce, {VERSION_LABEL: version}))
    assert image
    return image


def remove_images(engine: Engine) -> int:
    """Removes the images that the lab built, but for those in use. Returns how many went."""
    removed = 0
    with engine_errors("removing images"):
        images = engine.api.images(filters={"label": IMAGE_LABEL})
        for image in sorted(images, key=lambda image: -image["Created"]):
            for name in [tag for tag in image.get("RepoTags") or () if tag.startswith("shellproof/")] or [image["Id"]]:
                try:
                    engine.api.remove_image(name)
                    removed += 1
                except docker.errors.APIError:
                    continue
    return removed


def _root_image(engine: Engine, announce: Announce) -> str:
    if chosen := os.environ.get("SHELLPROOF_BASE_IMAGE"):
        if engine.image(chosen) is None:
            raise LabError(f"SHELLPROOF_BASE_IMAGE names {chosen}, which the engine doesn't have. Pull it first.")
        return chosen
    for name in (BOOTSTRAPPED_IMAGE, OFFICIAL_IMAGE):
        if engine.image(name):
            return name
    if engine.is_bootstrapped():
        raise LabError("The engine has no base image yet. Run `make engine` to bootstrap it.")
    announce(f"Pulling {OFFICIAL_IMAGE} (first use only; SHELLPROOF_BASE_IMAGE names another Debian 13 image)")
    with engine_errors(f"pulling {OFFICIAL_IMAGE}"):
        for progress in engine.api.pull(OFFICIAL_IMAGE, stream=True, decode=True):
            if "error" in progress:
                raise LabError(f"Pulling {OFFICIAL_IMAGE} failed: {progress['error']}")
    return OFFICIAL_IMAGE


def _build(engine: Engine, recipe: Recipe, parent: str, labels: dict[str, str]) -> None:
    files = recipe.context | {"Dockerfile": recipe.dockerfile}
    arguments = {"BASE": parent}
    if recipe.network:
        # Neither belongs to the image's content: they differ between machines, and only let downloads through.
        arguments |= {name: os.environ[name] for name in _PROXY_VARIABLES if name in os.environ}
        bundles = (Path(os.environ[name]) for name in _CA_VARIABLES if os.environ.get(name))
        if recipe.trust and (bundle := next(filter(Path.is_file, bundles), None)):
            files["build/ca.pem"] = bundle.read_bytes()
    log: list[str] = []
    with engine_errors(f"building {recipe.title or recipe.name}"):
        for chunk in engine.api.build(
            fileobj=pack_tree(files, recipe.executable),
            custom_context=True,
            tag=recipe.tag,
            buildargs=arguments,
            labels={IMAGE_LABEL: recipe.name, **labels},
            network_mode="host" if recipe.network else "none",
            rm=True,
            forcerm=True,
            decode=True,
        ):
            text = re.sub(r"\x1b\[\d*m", "", chunk.get("stream") or chunk.get("error") or "")
            if not text.startswith((" --->", "Removing intermediate")):
                log.append(text)
            if "error" in chunk:
                raise BuildFailed(recipe.title or recipe.name, "".join(log))


def pack_tree(tree: Tree, executable: tuple[str, ...] | None = None) -> io.BytesIO:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, data in sorted(tree.items()):
            member = tarfile.TarInfo(name)
            member.size = len(data)
            runs = data.startswith((b"#!", b"\x7fELF")) if executable is None else name in executable
            member.mode = 0o755 if runs else 0o644
            archive.addfile(member, io.BytesIO(data))
    packed.seek(0)
    return packed
