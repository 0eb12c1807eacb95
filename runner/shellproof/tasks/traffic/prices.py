"""What a run's tokens cost, in US dollars. A price that nobody knows is None, never 0."""

import datetime
import fnmatch
import importlib.util
import math
from collections.abc import Iterable, Mapping

from shellproof.tasks.record import ModelPrice
from shellproof.tasks.traffic.records import ModelTurn, Tokens

MILLION = 1_000_000


def has_price_list() -> bool:
    """Whether genai-prices is installed. It comes with the `compare` extra."""
    return importlib.util.find_spec("genai_prices") is not None


def run_cost(turns: Iterable[ModelTurn], prices: Mapping[str, ModelPrice]) -> float | None:
    """The cost of all requests. It is unknown if that of one answered request is, since the sum would be too low."""
    costs = [turn_cost(turn, prices) for turn in turns if turn.tokens or not turn.error]
    return round(sum(filter(None, costs)), 9) if costs and None not in costs else None


def turn_cost(turn: ModelTurn, prices: Mapping[str, ModelPrice]) -> float | None:
    """Prices one request.

    Args:
        turn: The request. Some models cost more above a certain input size, so requests are priced one by one.
        prices: The task file's prices, by model name or pattern. They come before the price list.

    Returns:
        The cost, or None if the usage or the price is unknown.
    """
    if turn.tokens is None:
        return None
    costs = [_part_cost(turn, model, tokens, prices) for model, tokens in turn.parts or [("", turn.tokens)]]
    return None if None in costs else sum(filter(None, costs))


def _part_cost(turn: ModelTurn, model: str, tokens: Tokens, prices: Mapping[str, ModelPrice]) -> float | None:
    """`model` is empty for the turn's own."""
    names = (model,) if model not in ("", turn.model) else (turn.model, turn.asked_model)
    exact = [prices[name] for name in names if name in prices]
    matched = [price for pattern, price in prices.items() if any(fnmatch.fnmatchcase(name, pattern) for name in names)]
    if own := exact + matched:
        return _own_cost(tokens, own[0])
    return _list_cost(turn, names[0], tokens) if has_price_list() and not turn.local else None


def _own_cost(tokens: Tokens, price: ModelPrice) -> float:
    fresh = max(0, tokens.input - tokens.cache_read - tokens.cache_write)
    read, write = (price.input if each is None else each for each in (price.cached, price.cache_write))
    total = fresh * price.input + tokens.cache_read * read + tokens.cache_write * write + tokens.output * price.output
    return total / MILLION


def _list_cost(turn: ModelTurn, model: str, tokens: Tokens) -> float | None:
    # It loads pydantic, so only a run with a price to look up imports it. It uses its own data and no network.
    from genai_prices import Usage, calc_price

    usage = Usage(
        input_tokens=tokens.input,
        cache_read_tokens=tokens.cache_read,
        cache_write_tokens=tokens.cache_write,
        cache_write_1h_tokens=tokens.cache_write_hour or None,
        output_tokens=tokens.output,
    )
    when = datetime.datetime.fromtimestamp(turn.started, datetime.UTC)
    # The API's address picks the provider. Behind a gateway or in a replay, the model's name must do.
    for address in (turn.origin, None):
        try:
            found = calc_price(
                usage, model, provider_api_url=address, genai_request_timestamp=when, price_context=turn.service
            )
        except (LookupError, ValueError):
            continue
        # Where the list has no price for a tier, it gives the ordinary one, which may be half or twice as much.
        listed = {pair for variant in found.model.price_variants or () for pair in variant.when.items()}
        if not listed.issuperset(turn.service.items()):
            return None
        # The list also names models for which it has no price.
        return float(found.total_price) or None
    return None


def dollars(cost: float | None) -> str:
    """A cost for people to read. A small one keeps its digits, so that it never looks like 0."""
    if cost is None:
        return "unknown"
    decimals = 2 if cost <= 0 else max(2, 1 - math.floor(math.log10(cost)))
    return f"${cost:,.{decimals}f}"
