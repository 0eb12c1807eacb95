"""What `shellproof doctor` looks at."""

import platform
from collections.abc import Iterator
from dataclasses import dataclass

from shellproof import __version__
from shellproof.model.adapter import Limits
from shellproof.model.errors import LabError
from shellproof.sandbox.container import Container
from shellproof.sandbox.engine import Engine, endpoint, engine_errors
from shellproof.sandbox.images import base_recipe
from shellproof.sandbox.observers import host_can_observe
from shellproof.sandbox.ownership import is_abandoned, lab_containers


@dataclass(frozen=True)
class Diagnosis:
    good: bool
    what: str
    found: str


def diagnose() -> Iterator[Diagnosis]:
    """Yields one finding for each thing that a run needs. A failure of the engine is a finding too."""
    yield Diagnosis(True, "lab", f"shellproof {__version__}, Python {platform.python_version()}, {platform.system()}")
    try:
        yield from _diagnose_engine(Engine())
    except LabError as error:
        yield Diagnosis(False, "engine", str(error))


def _diagnose_engine(engine: Engine) -> Iterator[Diagnosis]:
    info = engine.info()
    yield Diagnosis(
        info["OSType"] == "linux", "engine", f"Docker {info['ServerVersion']} at {endpoint()}, {info['OSType']}"
    )
    missing = [name for name, key in (("memory", "MemoryLimit"), ("process", "PidsLimit")) if not info.get(key)]
    limits = f"the engine can't set a {' or '.join(missing)} limit" if missing else "memory and process limits work"
    yield Diagnosis(not missing, "limits", limits)
    dead = sum(map(is_abandoned, lab_containers(engine)))
    yield Diagnosis(True, "leftovers", f"{dead} container(s) of dead runs; any run removes them" if dead else "none")
    base = base_recipe().tag
    if engine.image(base) is None:
        yield Diagnosis(True, "base image", "not built yet; the first run builds it")
        return
    container = Container(engine, base, ["cat"], Limits())
    try:
        container.start()
        with engine_errors("inspecting a container"):
            direct = host_can_observe(engine.api.inspect_container(container.id)["State"]["Pid"], container.id)
    finally:
        container.remove()
    yield Diagnosis(
        True, "container", f"starts; it is observed through {'host /proc' if direct else 'a resident process'}"
    )
