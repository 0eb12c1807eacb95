"""A conversation as records, the same for every wire format."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from msgspec import Struct


class Tokens(Struct, frozen=True, kw_only=True):
    # The input includes the tokens that were read from the cache and those that were written to it.
    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    # The part of `cache_write` that is kept for an hour, which costs more.
    cache_write_hour: int = 0
    # The output includes the reasoning.
    output: int = 0
    reasoning: int = 0


class ModelCall(Struct, kw_only=True):
    # Empty where the API gives calls no id.
    id: str
    name: str
    arguments: dict[str, Any]
    # None when the agent never sent a result to the model.
    result: str | None = None
    is_error: bool = False
    # From the end of the answer that made the call to the request that brought its result.
    seconds: float = 0


class ModelTurn(Struct, kw_only=True):
    """One request to the model, with its answer and the results of the tools that the answer called."""

    # Seconds since the epoch.
    started: float
    seconds: float
    # The API's scheme and host.
    origin: str
    wire: str
    # The model that the agent asked for, and the one that the answer names.
    asked_model: str = ""
    model: str = ""
    # True for a request outside the conversation, such as one for a title.
    side: bool = False
    # Empty when an earlier turn has the same system prompt.
    system: str = ""
    prompts: list[str] = []
    reasoning: str = ""
    text: str = ""
    calls: list[ModelCall] = []
    # None when the answer reports no usage.
    tokens: Tokens | None = None
    # The same tokens by the model that used them, where a model ran more than once for this answer.
    parts: list[tuple[str, Tokens]] = []
    # The `service_tier` and `speed`, where they change the price.
    service: dict[str, str] = {}
    # True when a server on the user's own machine or network answered. No list has its price.
    local: bool = False
    # Why the request counts as failed. Empty when it was answered.
    error: str = ""


def count_turns(turns: Iterable[ModelTurn]) -> int:
    """The answered requests of the conversation itself. Retries and side requests don't count."""
    return sum(not (turn.side or turn.error) for turn in turns)


def main_model(turns: Iterable[ModelTurn]) -> str:
    """The model that answered most of the conversation. Empty when none answered."""
    counts = Counter(turn.model for turn in turns if not (turn.side or turn.error))
    return counts.most_common(1)[0][0] if counts else ""


def total_tokens(turns: Iterable[ModelTurn]) -> Tokens | None:
    """The sum over all requests. It is None if an answer reported no usage, since the sum would be too low."""
    counted = [turn.tokens for turn in turns if turn.tokens or not turn.error]
    if not counted or None in counted:
        return None
    return Tokens(**{name: sum(getattr(each, name) for each in counted) for name in Tokens.__struct_fields__})
