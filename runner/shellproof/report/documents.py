"""The JSON documents that the commands print. Their keys are an interface: add to them, and never take away."""

from collections.abc import Iterable

import msgspec

from shellproof.model.probe import Probe
from shellproof.model.result import Result

JSON_FORMAT = 1


def to_json(**contents: object) -> str:
    import json

    # ASCII alone, so that no control character of a harness's reaches a terminal.
    return json.dumps({"format": JSON_FORMAT, **msgspec.to_builtins(contents)}, indent=2)


def run_document(results: Iterable[Result], **more: object) -> str:
    return to_json(results=list(results), **more)


def probe_document(probe: Probe) -> str:
    return to_json(**msgspec.structs.asdict(probe))
