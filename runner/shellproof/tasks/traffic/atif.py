"""A transcript in Harbor's Agent Trajectory Interchange Format (ATIF)."""

import datetime
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from shellproof.tasks.record import TaskRecord
from shellproof.tasks.traffic.prices import run_cost, turn_cost
from shellproof.tasks.traffic.records import ModelTurn, total_tokens

SCHEMA_VERSION = "ATIF-v1.7"

Json = dict[str, Any]


def as_atif(record: TaskRecord, turns: Sequence[ModelTurn]) -> bytes:
    """Writes a run's conversation as an ATIF document.

    Args:
        record: The run's record.
        turns: Its transcript. ATIF needs at least one turn.

    Returns:
        Indented JSON. A figure that is unknown is left out.
    """
    steps = [step for number, turn in enumerate(turns, start=1) for step in _steps(number, turn, record)]
    tokens = total_tokens(turns)
    document = {
        "schema_version": SCHEMA_VERSION,
        "session_id": f"{record.test_id}/{record.agent}/{record.started}",
        "agent": _known(name=record.type, version=record.version or "unknown", model_name=record.model or None),
        "steps": [{"step_id": number, **step} for number, step in enumerate(steps, start=1)],
        "final_metrics": _known(
            total_prompt_tokens=tokens and tokens.input,
            total_completion_tokens=tokens and tokens.output,
            total_cached_tokens=tokens and tokens.cache_read,
            total_cost_usd=run_cost(turns, record.prices),
            total_steps=len(steps),
        ),
        "extra": {"task": record.test_id, "answers": record.answers, "solved": record.solved},
    }
    return msgspec.json.format(msgspec.json.encode(document)) + b"\n"


def _steps(number: int, turn: ModelTurn, record: TaskRecord) -> Iterator[Json]:
    common: Json = {"timestamp": datetime.datetime.fromtimestamp(turn.started, datetime.UTC).isoformat()}
    side = {"side_request": True} if turn.side else {}
    for source, text in (("system", turn.system), ("user", "\n\n".join(turn.prompts))):
        if text:
            yield common | _known(source=source, message=text, extra=side or None)
    calls = {call.id or f"call_{number}_{index}": call for index, call in enumerate(turn.calls, start=1)}
    results = [
        _known(source_call_id=key, content=call.result, extra={"is_error": True} if call.is_error else None)
        for key, call in calls.items()
        if call.result is not None
    ]
    yield common | _known(
        source="agent",
        model_name=turn.model or None,
        message=turn.text,
        reasoning_content=turn.reasoning or None,
        tool_calls=[
            {"tool_call_id": key, "function_name": call.name, "arguments": call.arguments}
            for key, call in calls.items()
        ]
        or None,
        observation={"results": results} if results else None,
        metrics=_metrics(turn, record),
        llm_call_count=1,
        extra=side | _known(seconds=turn.seconds, error=turn.error or None),
    )


def _metrics(turn: ModelTurn, record: TaskRecord) -> Json | None:
    if (tokens := turn.tokens) is None:
        return None
    return _known(
        prompt_tokens=tokens.input,
        completion_tokens=tokens.output,
        cached_tokens=tokens.cache_read,
        cost_usd=turn_cost(turn, record.prices),
        extra={"cache_write_tokens": tokens.cache_write, "reasoning_tokens": tokens.reasoning},
    )


def _known(**values: object) -> Json:
    return {name: value for name, value in values.items() if value is not None}
