"""JSON Schemas of the files that people write."""

import json
from typing import Literal

import msgspec

from shellproof.model.adapter import AdapterFile
from shellproof.model.fixture import Fixture


def json_schema(what: Literal["fixture", "adapter"]) -> str:
    schema = msgspec.json.schema(Fixture if what == "fixture" else AdapterFile)
    return json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}, indent=2) + "\n"
