"""Turns the exchanges of a flow file into turns, and gives each tool call its result."""

import ipaddress
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shellproof.guest.proxy.usage import answer_failure, read_events, read_service, read_token_kinds, read_token_parts
from shellproof.guest.scripted.server import WIRES, Wire
from shellproof.guest.scripted.turns import ToolResult, text_of
from shellproof.tasks.traffic.answers import READERS
from shellproof.tasks.traffic.flows import HttpExchange, read_exchanges
from shellproof.tasks.traffic.records import ModelCall, ModelTurn, Tokens

# What reading a stranger's JSON by its expected shape can raise.
_WRONG_SHAPE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
# OpenAI's own request for a summary of the conversation. It is billed, and is no turn.
_COMPACTION = "/compact"
# JSON can spell half of a surrogate pair, as when an agent cuts a text inside an emoji. No file can hold one.
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class _Read:
    turn: ModelTurn
    results: tuple[ToolResult, ...] = ()
    offers_tools: bool = False
    compacts: bool = False


def read_transcript(flow_file: Path, live: bool = False) -> list[ModelTurn]:
    """Reads the conversation in a flow file.

    Args:
        flow_file: The traffic of a task run, in the Anthropic, Chat Completions, Responses or Gemini format.
        live: Whether a real server answered, and not a script or a recording.

    Returns:
        One turn for each request to a model, in the order in which they began. Other requests are left out.

    Raises:
        InputError: The file isn't a whole flow file.
    """
    return turns_of(read_exchanges(flow_file), live)


def turns_of(exchanges: Iterable[HttpExchange], live: bool = False) -> list[ModelTurn]:
    """As `read_transcript`, for exchanges from any source."""
    found = [_read(exchange, wire) for exchange in exchanges if (wire := _wire_of(exchange))]
    found.sort(key=lambda each: each.turn.started)
    has_tools = any(each.offers_tools for each in found)
    systems: set[str] = set()
    waiting: list[tuple[ModelCall, float]] = []
    failed: dict[bool, tuple[list[str], tuple[ToolResult, ...]]] = {}
    for each in found:
        turn = each.turn
        turn.side, turn.local = has_tools and not each.offers_tools, live and _is_local(turn.origin)
        if turn.system in systems:
            turn.system = ""
        systems.add(turn.system)
        sent = (turn.prompts, each.results)
        # A retry sends again what the failed request sent.
        if failed.pop(turn.side, None) == sent:
            turn.prompts = []
        elif not turn.side or each.compacts:
            _give_results(waiting, each.results, turn.started)
        if turn.error:
            failed[turn.side] = sent
        waiting += [(call, turn.started + turn.seconds) for call in turn.calls]
    return [each.turn for each in found]


def centrality(exchange: HttpExchange) -> int:
    """2 for a request of the conversation, 1 for another request to the model, and 0 for anything else."""
    return 1 + _read(exchange, wire).offers_tools if (wire := _wire_of(exchange)) else 0


def _wire_of(exchange: HttpExchange) -> Wire | None:
    path = exchange.path.removesuffix(_COMPACTION)
    return next((wire for end, wire in WIRES.items() if exchange.method == "POST" and path.endswith(end)), None)


def _is_local(origin: str) -> bool:
    host = origin.partition("://")[2].strip("[]")
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".local", ".localhost", ".internal", ".lan", ".home.arpa"))


def _read(exchange: HttpExchange, wire: Wire) -> _Read:
    kinds = read_token_kinds(exchange.answer)
    turn = ModelTurn(
        started=exchange.started,
        seconds=round(exchange.ended - exchange.started, 3),
        origin=exchange.origin,
        wire="",
        tokens=Tokens(**kinds) if kinds else None,
        parts=[(model, Tokens(**each)) for model, each in read_token_parts(exchange.answer)]
        if b'"iterations"' in exchange.answer
        else [],
        service=read_service(exchange.answer),
        error=answer_failure(exchange.status, exchange.error, exchange.answer),
    )
    try:
        request = wire.parse(exchange.path, _storable(json.loads(exchange.request)))
        system = _system_texts(request.body)
        turn.wire, turn.asked_model, turn.system = request.wire, str(request.model), "\n\n".join(system)
        turn.prompts = [text for text in request.remarks if text.strip() and text not in system]
        READERS[request.wire](_storable(list(read_events(exchange.answer))), turn)
    except _WRONG_SHAPE as error:
        turn.error = turn.error or f"The transcript can't read this exchange: {type(error).__name__}: {error}"
        return _Read(turn, offers_tools=True)
    finally:
        turn.model = str(turn.model or turn.asked_model)
    if exchange.path.endswith(_COMPACTION):
        # Its answer repeats earlier items.
        turn.text, turn.calls = "", []
        return _Read(turn, request.results, compacts=True)
    # Codex may offer its tools in an input item, so a call also shows that there were tools.
    return _Read(turn, request.results, bool(request.tools or turn.calls or b'"additional_tools"' in exchange.request))


def _storable(value: Any) -> Any:
    return json.loads(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))


def _system_texts(body: dict[str, Any]) -> list[str]:
    messages = body.get("messages") or body.get("input")
    places = [body.get("system"), body.get("instructions"), (body.get("systemInstruction") or {}).get("parts")]
    if isinstance(messages, list):
        places += [each.get("content") for each in messages if each.get("role") in ("system", "developer")]
    return [text for text in map(text_of, places) if text]


def _give_results(waiting: list[tuple[ModelCall, float]], results: Iterable[ToolResult], now: float) -> None:
    """A result goes to the latest call with its id. Gemini's calls may have no id, and then the order decides."""
    for result in results:
        same_id = [index for index, (call, _) in enumerate(waiting) if call.id and call.id == result.call_id]
        no_id = [index for index, (call, _) in enumerate(waiting) if not call.id]
        for index in same_id[-1:] or no_id[:1]:
            call, made = waiting.pop(index)
            call.result, call.is_error, call.seconds = result.text, result.is_error, max(0, now - made)
