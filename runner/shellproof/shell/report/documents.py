"""The JSON documents that the commands print. Their keys are an interface: add to them, and never take away."""

import json
from collections.abc import Iterable
from typing import Any, get_args

import msgspec

from shellproof.files.types import Verdict
from shellproof.shell.probes.record import Probe
from shellproof.shell.verdicts.baseline import BaselineDiff
from shellproof.shell.verdicts.cell import cells_of
from shellproof.shell.verdicts.result import Result

JSON_FORMAT = 1


def to_json(**contents: object) -> str:
    # ASCII alone, so that no control character of a harness's reaches a terminal.
    return json.dumps({"format": JSON_FORMAT, **msgspec.to_builtins(contents)}, indent=2)


def plain_result(result: Result) -> dict[str, Any]:
    """As JSON values. A check has the keys that explain a failure only where they are set."""
    plain: dict[str, Any] = msgspec.to_builtins(result)
    for check, saved in zip(plain["checks"], result.checks, strict=True):
        for key in ("cause", "symptom", "by_design", "why", "source", "sides"):
            if not check[key]:
                del check[key]
        if saved.cause:
            check["cause"]["page"] = saved.cause.page
    return plain


def run_document(results: Iterable[Result], comparison: BaselineDiff | None = None, **more: object) -> str:
    results = list(results)
    rates = [
        {"fixture": cell.fixture, "adapter": cell.adapter, "version": cell.version, "runs": len(cell.results)}
        | {verdict: cell.count(verdict) for verdict in get_args(Verdict)}
        | {"flaky": cell.state == "flaky"}
        for cell in cells_of(results)
        if len(cell.results) > 1
    ]
    if comparison:
        more["baseline"] = {"known": comparison.known, "surprises": comparison.surprises}
        if comparison.added:
            more["added_since_baseline"] = comparison.added
    return to_json(results=list(map(plain_result, results)), rates=rates, **more)


def probe_document(probe: Probe) -> str:
    return to_json(**_plain_probe(probe))


def probes_document(probes: Iterable[Probe]) -> str:
    """Each entry of `probes` has the keys of one probe's document, and says which harness it is of."""
    named = ({"adapter": each.result.adapter, "version": each.result.version} | _plain_probe(each) for each in probes)
    return to_json(probes=[{"format": JSON_FORMAT} | each for each in named])


def _plain_probe(probe: Probe) -> dict[str, Any]:
    plain = msgspec.structs.asdict(probe) | {"result": plain_result(probe.result)}
    del plain["shrunk"]
    if shrunk := probe.shrunk:
        plain["shrunk"] = msgspec.structs.asdict(shrunk) | {"result": plain_result(shrunk.result)}
    return plain
