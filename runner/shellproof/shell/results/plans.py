"""The plan that a run leaves in its folder."""

import hashlib
from pathlib import Path

import msgspec

from shellproof.errors import InputError
from shellproof.files.access import write_atomically
from shellproof.files.records import read_record
from shellproof.files.results import find_results
from shellproof.shell.results.plan import MAX_SHARDS, PLAN_FORMAT, Plan

_PATTERN = f"plan-{'[0-9a-f]' * 12}.json"


def plan_name(plan: Plan) -> str:
    """The file's name is a hash of the plan. So different runs can share a folder, and shards share one file."""
    return f"plan-{hashlib.sha256(msgspec.json.encode(plan)).hexdigest()[:12]}.json"


def write_plan(folder: Path, plan: Plan) -> None:
    if not (path := folder / plan_name(plan)).exists():
        write_atomically(path, msgspec.json.encode(plan) + b"\n")


def read_plans(folder: Path) -> list[Plan]:
    """Every plan below the folder. Raises InputError for a damaged one."""
    return [_read(path) for path in find_results(folder, _PATTERN)]


def _read(path: Path) -> Plan:
    plan = read_record(path, Plan, PLAN_FORMAT)
    if not 1 <= plan.shards <= MAX_SHARDS:
        raise InputError(f"{path}: not the plan of a run: it has {plan.shards} shards")
    return plan
