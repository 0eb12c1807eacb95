"""Base types of the files that people write."""

from typing import Annotated, Literal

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
