"""Tells from a run's traffic whether the model's provider cut the agent off."""

import re
from collections.abc import Iterable

from shellproof.guest.proxy.usage import UNFINISHED, answer_failure
from shellproof.tasks.traffic.flows import HttpExchange
from shellproof.tasks.traffic.reader import centrality

# A request that is given up after this long without any answer was the provider's failure.
SILENT_SECONDS = 60
_PROVIDER_STATUSES = (401, 402, 403, 407, 408, 429)
# Some providers report an empty account or a wrong key as a bad request.
_ACCOUNT = re.compile(r"(?i)credit|billing|quota|usage limit|rate.?limit|api.?key|overloaded")
# Some report inside a stream that the agent sent too much.
_TOO_LONG = re.compile(r"(?i)context.(?:window|length|size)|too long")


def provider_error(exchanges: Iterable[HttpExchange], agent_failed: bool) -> str:
    """The provider's failure that the agent never got past, or an empty text.

    The conversation's last request decides. If the agent failed, so does a later side request, such as for a summary.
    """
    latest: dict[int, tuple[float, str]] = {}
    for exchange in exchanges:
        if exchange.method == "POST" and (fault := _fault(exchange)) is not None:
            kind = centrality(exchange)
            latest[kind] = max(latest.get(kind, (0, "")), (exchange.started, fault))
    if not latest:
        return ""
    last = latest[max(latest)]
    return last[1] or (max(last, latest.get(1, last))[1] if agent_failed else "")


def _fault(exchange: HttpExchange) -> str | None:
    """Empty for an answer, and for a request that the agent got wrong. None when our side hung up first."""
    status, failure = exchange.status, answer_failure(exchange.status, exchange.error, exchange.answer)
    if failure == UNFINISHED or failure.lower().startswith("client disconnected"):
        waited = exchange.ended - exchange.started
        if status is None and waited >= SILENT_SECONDS:
            return f"no answer came in {waited:.0f} s"
        if status is None or status < 400:
            return None
        failure = answer_failure(status, "", exchange.answer)
    if status and 400 <= status < 500:
        return failure if status in _PROVIDER_STATUSES or _ACCOUNT.search(failure) else ""
    return "" if _TOO_LONG.search(failure) else failure
