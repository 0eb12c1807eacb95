"""What `shellproof doctor` looks at."""

import platform
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shellproof import __version__
from shellproof.adapters.declaration import Limits
from shellproof.errors import LabError
from shellproof.sandbox.container import Container
from shellproof.sandbox.doctor.download_checks import check_downloads, check_root_image, check_trust
from shellproof.sandbox.engine.client import Engine, endpoint, engine_errors
from shellproof.sandbox.engine.ownership import is_abandoned, lab_containers
from shellproof.sandbox.images.chain import base_recipe, present_root_image
from shellproof.sandbox.images.removal import list_layers, total_bytes
from shellproof.sandbox.observers import host_can_observe

OLDEST_API = (1, 41)
LEAST_MEMORY_MB = 1500
TASK_MEMORY_MB = 3500
# The base image and one agent need about this much.
LEAST_DISK_GB = 2
ALL_IMAGES_GB = 20
_MORE_MEMORY = "Give the engine 4 GB or more: Docker Desktop's Settings > Resources, or `colima start --memory 4`."


@dataclass(frozen=True)
class Diagnosis:
    good: bool
    what: str
    found: str
    # What to do about it. A good finding has one when only some runs are affected.
    fix: str = ""


def diagnose() -> Iterator[Diagnosis]:
    """Yields one finding for each thing that a first run needs. A failure of the engine is a finding too."""
    yield Diagnosis(True, "lab", f"shellproof {__version__}, Python {platform.python_version()}, {platform.system()}")
    if not shutil.which("git"):
        yield Diagnosis(True, "git", "not installed", "Install git. Fixtures run without it; tasks and grading don't.")
    yield Diagnosis(*check_trust())
    try:
        yield from _diagnose_engine(Engine())
    except LabError as error:
        yield Diagnosis(False, "engine", str(error))


def _diagnose_engine(engine: Engine) -> Iterator[Diagnosis]:
    info = engine.info()
    yield _kind(engine, info)
    if info["OSType"] != "linux":
        return
    yield _limits(info)
    yield _architecture(engine.version()["Arch"])
    yield _memory(info["NCPU"], info["MemTotal"] >> 20)
    yield _disk("disk, results", shutil.disk_usage(Path.cwd()).free, "Free some space here, or use --out.", 0.1, 0.1)
    dead = sum(map(is_abandoned, lab_containers(engine)))
    yield Diagnosis(True, "leftovers", f"{dead} container(s) of dead runs; any run removes them" if dead else "none")
    taken = total_bytes(list_layers(engine)) / 2**30
    yield Diagnosis(True, "images", f"{taken:.1f} GB; `shellproof clean --stale` removes those that no adapter uses")
    base = base_recipe().tag
    image = base if engine.image(base) else present_root_image(engine)
    if image is None:
        yield Diagnosis(*check_root_image(engine))
        again = "Run `shellproof build -a reference`, and then this command again."
        yield Diagnosis(True, "packages", "not checked, nor is the engine's disk: both need an image", again)
        return
    yield Diagnosis(True, "base image", "built" if image == base else f"the first run builds it on {image}")
    yield from _container(engine, image)
    for finding in check_downloads(engine, image, has_python=image == base):
        yield Diagnosis(*finding)


def _kind(engine: Engine, info: dict[str, Any]) -> Diagnosis:
    traits = [info.get("OperatingSystem"), *sorted(engine.security_options() & {"rootless", "userns"})]
    found = f"{engine.title()} at {endpoint()} ({', '.join(filter(None, traits))})"
    if info["OSType"] != "linux":
        return Diagnosis(False, "engine", f"{found} runs {info['OSType']} containers", "Switch it to Linux containers.")
    if tuple(map(int, engine.version()["ApiVersion"].split("."))) < OLDEST_API:
        return Diagnosis(True, "engine", found, "It is older than any tested engine. Use Docker 20.10 or newer.")
    return Diagnosis(True, "engine", found)


def _limits(info: dict[str, Any]) -> Diagnosis:
    cgroups = f"cgroup v{info.get('CgroupVersion') or 1}"
    if missing := [name for name, key in (("memory", "MemoryLimit"), ("process", "PidsLimit")) if not info.get(key)]:
        fix = "Enable the memory and pids controllers. A rootless engine needs cgroup v2, and systemd to delegate them."
        return Diagnosis(False, "limits", f"{cgroups}; the engine can't set a {' or '.join(missing)} limit", fix)
    return Diagnosis(True, "limits", f"{cgroups}; memory and process limits work")


def _architecture(name: str) -> Diagnosis:
    if name == "amd64":
        return Diagnosis(True, "architecture", name)
    if name == "arm64":
        return Diagnosis(True, "architecture", name, "For `reference-windows`, set DOCKER_HOST to an x86-64 engine.")
    return Diagnosis(True, "architecture", name, "Most harnesses have no build for it. Use an x86-64 or arm64 engine.")


def _memory(cores: int, memory_mb: int) -> Diagnosis:
    found = f"{memory_mb / 1024:.1f} GB and {cores} core(s) in the engine"
    return Diagnosis(memory_mb >= LEAST_MEMORY_MB, "memory", found, _MORE_MEMORY if memory_mb < TASK_MEMORY_MB else "")


def _disk(what: str, free_bytes: int, fix: str, least_gb: float, ample_gb: float) -> Diagnosis:
    free = free_bytes / 2**30
    return Diagnosis(free >= least_gb, what, f"{free:.1f} GB free", fix if free < ample_gb else "")


def _container(engine: Engine, image: str) -> Iterator[Diagnosis]:
    # Only a container can measure the engine's disk, which may be on another machine.
    script = """stat -f -c '{"v": 1, "blocks": %a, "size": %S}' / && cat"""
    container = Container(engine, image, ["sh", "-c", script], Limits())
    try:
        disk = container.start().receive()
        if disk is None:
            raise LabError(f"A container ended at once: {container.stderr_tail()}")
        with engine_errors("inspecting a container"):
            direct = host_can_observe(engine.api.inspect_container(container.id)["State"]["Pid"], container.id)
    finally:
        container.remove()
    observer = "host /proc" if direct else "a resident process"
    yield Diagnosis(True, "container", f"starts; it is observed through {observer}")
    fix = "An agent's image takes about 1 GB. Enlarge the engine's disk, or run `shellproof clean --stale`."
    yield _disk("disk, images", disk["blocks"] * disk["size"], fix, LEAST_DISK_GB, ALL_IMAGES_GB)
