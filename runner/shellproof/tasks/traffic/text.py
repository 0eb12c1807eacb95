"""A transcript as plain text."""

import json
import textwrap
from collections.abc import Iterator, Mapping, Sequence

from shellproof.tasks.record import ModelPrice
from shellproof.tasks.traffic.prices import dollars, turn_cost
from shellproof.tasks.traffic.records import ModelCall, ModelTurn


def as_text(turns: Sequence[ModelTurn], prices: Mapping[str, ModelPrice]) -> str:
    """Every request in full, but for the system prompts, which are long and the same in every run."""
    blocks = [_lines(number, turn, turn.started - turns[0].started, prices) for number, turn in enumerate(turns, 1)]
    return "\n\n".join("\n".join(lines) for lines in blocks) + "\n"


def call_text(call: ModelCall) -> str:
    """One argument on each line. Text is shown as it is, since JSON would hide its line breaks."""
    return "\n".join(
        f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in call.arguments.items()
    )


def _lines(number: int, turn: ModelTurn, offset: float, prices: Mapping[str, ModelPrice]) -> Iterator[str]:
    usage = "no usage reported"
    if tokens := turn.tokens:
        usage = f"{tokens.input:,} in ({tokens.cache_read:,} cached), {tokens.output:,} out"
        usage += f", cost {dollars(turn_cost(turn, prices))}"
    side = ", outside the conversation" if turn.side else ""
    yield f"Request {number}{side}: {turn.model}, at {offset:.1f} s, took {turn.seconds:.1f} s, {usage}"
    parts = [*(("Prompt", text) for text in turn.prompts), ("Reasoning", turn.reasoning), ("Answer", turn.text)]
    for call in turn.calls:
        result = "(none reached the model)" if call.result is None else call.result or "(empty)"
        parts += [(f"Call of {call.name}", call_text(call) or "(no arguments)")]
        parts += [("Error" if call.is_error else "Result", result)]
    for label, text in [*parts, ("The request failed", turn.error)]:
        if text:
            yield f"  {label}\n{textwrap.indent(text.rstrip(), '    | ', lambda _: True)}"
