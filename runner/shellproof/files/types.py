"""Base types of the files that people write."""

import importlib
import pkgutil
from typing import Annotated, Any, Literal, Union

from msgspec import Meta, Struct

Name = Annotated[str, Meta(pattern=r"^[a-z0-9][a-z0-9_-]*$", max_length=64, description="a lower-case name")]
Seconds = Annotated[float, Meta(gt=0, le=3600)]
Verdict = Literal["pass", "fail", "unsupported", "error"]
SandboxKind = Literal["docker", "local"]
# The version of the rules that turn a history into a verdict. A bundle is always judged by those that it names.
RULES = 2


class Strict(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """A record in which an unknown key is an error."""


def tag_of(record: Struct) -> str:
    """The word that names a step's, a check's or an event's kind in a file."""
    return str(record.__struct_config__.tag)


def union_of(base: type[Struct], package: str) -> Any:
    """Every subclass of `base` in the package's modules that names its own tag. So a new kind needs no list."""
    kinds = []
    for found in pkgutil.iter_modules(importlib.import_module(package).__path__):
        module = importlib.import_module(f"{package}.{found.name}")
        own = (each for each in vars(module).values() if isinstance(each, type) and each.__module__ == module.__name__)
        # A class that names no tag gets its own name as one.
        kinds += [each for each in own if issubclass(each, base) and each.__struct_config__.tag != each.__name__]
    return Union[tuple(kinds)]  # noqa: UP007
