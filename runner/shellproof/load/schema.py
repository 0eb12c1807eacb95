"""JSON Schemas of the files that people write."""

import json
from typing import Literal

import msgspec

from shellproof.model.adapter import AdapterFile
from shellproof.model.fixture import Fixture
from shellproof.model.profile import ProfileFile


def json_schema(what: Literal["fixture", "adapter", "profile"]) -> str:
    schema = msgspec.json.schema({"fixture": Fixture, "adapter": AdapterFile, "profile": ProfileFile}[what])
    return json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}, indent=2) + "\n"
