"""The plan that a run leaves in its folder."""

import hashlib
from pathlib import Path

import msgspec

from shellproof.model.errors import InputError
from shellproof.model.plan import MAX_SHARDS, PLAN_FORMAT, Plan
from shellproof.store.files import write_atomically

MAX_PLAN_BYTES = 100 * 1024 * 1024
_PATTERN = f"plan-{'[0-9a-f]' * 12}.json"


def plan_name(plan: Plan) -> str:
    """Named by content: runs that share a folder keep their own plans, and shards and resumed runs share one."""
    return f"plan-{hashlib.sha256(msgspec.json.encode(plan)).hexdigest()[:12]}.json"


def write_plan(folder: Path, plan: Plan) -> None:
    if not (path := folder / plan_name(plan)).exists():
        write_atomically(path, msgspec.json.encode(plan) + b"\n")


def read_plans(folder: Path) -> list[Plan]:
    return [_read(path) for path in sorted(folder.rglob(_PATTERN)) if path.is_file()]


def _read(path: Path) -> Plan:
    try:
        if path.stat().st_size > MAX_PLAN_BYTES:
            raise InputError(f"{path}: the file is over the limit of {MAX_PLAN_BYTES >> 20} MB")
        plain = msgspec.json.decode(path.read_bytes(), type=dict)
        if plain.get("format") != PLAN_FORMAT:
            raise InputError(f"{path}: its format isn't one that this shellproof reads; it may be newer")
        plan = msgspec.convert(plain, Plan)
    except (OSError, msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not the plan of a run: {error}") from None
    if not 1 <= plan.shards <= MAX_SHARDS:
        raise InputError(f"{path}: not the plan of a run: it has {plan.shards} shards")
    return plan
