import sys

import pytest
from msgspec.structs import replace

from shellproof.tasks.record import ModelPrice
from shellproof.tasks.traffic.prices import dollars, run_cost, turn_cost
from shellproof.tasks.traffic.records import ModelTurn, Tokens

TOKENS = Tokens(input=100_000, cache_read=60_000, cache_write=10_000, output=2000)
TURN = ModelTurn(
    started=1.77e9, seconds=1, origin="https://api.anthropic.com", wire="", model="claude-sonnet-4-5", tokens=TOKENS
)


@pytest.mark.parametrize("origin", ["https://api.anthropic.com", "http://127.0.0.1"])
def test_the_list_prices_each_kind_of_token(origin):
    assert turn_cost(replace(TURN, origin=origin), {}) == pytest.approx(
        0.03 * 3 + 0.06 * 0.3 + 0.01 * 3.75 + 0.002 * 15
    )


def test_the_task_files_price_comes_first():
    prices = {"claude-*": ModelPrice(input=1, output=10), "claude-sonnet-4-5": ModelPrice(input=2, output=10, cached=0)}
    assert turn_cost(TURN, prices) == pytest.approx(0.04 * 2 + 0.002 * 10)
    assert turn_cost(replace(TURN, model="claude-x"), prices) == pytest.approx(0.1 + 0.002 * 10)
    assert run_cost([TURN], {"*": ModelPrice(input=0, output=0)}) == 0


def test_one_unknown_price_or_usage_makes_the_cost_unknown(monkeypatch):
    assert run_cost([TURN, replace(TURN, model="my-own-model")], {}) is None
    assert run_cost([TURN, replace(TURN, tokens=None)], {}) is None
    assert run_cost([], {}) is None
    assert run_cost([TURN, replace(TURN, tokens=None, error="status 500")], {}) == run_cost([TURN], {}) > 0
    monkeypatch.setitem(sys.modules, "genai_prices", None)
    assert run_cost([TURN], {}) is None


def test_a_small_cost_never_looks_like_nothing():
    assert list(map(dollars, (None, 0, 0.00004, 0.126, 1234.5))) == [
        "unknown",
        "$0.00",
        "$0.000040",
        "$0.13",
        "$1,234.50",
    ]
