"""The mitmproxy addon that swaps the agent's dummy key for the real one, streams answers and saves each flow."""

# mypy: disable-error-code="import-not-found"
import contextlib
import io
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from mitmproxy import flow as flows
from mitmproxy import http
from mitmproxy.io import FlowWriter

from shellproof.guest.common.wire import data_events
from shellproof.guest.proxy.masking import Masker, mask
from shellproof.guest.proxy.usage import UNFINISHED, answer_failure, read_usage

# The real key goes nowhere else, as a server might echo another header back.
KEY_HEADERS = ("authorization", "x-api-key", "x-goog-api-key", "api-key")


class Recorder:
    def __init__(self, target: str, dummy_key: str, key: str, send: Callable[[dict[str, Any]], None]) -> None:
        place = urlsplit(target)
        self._target = (place.scheme, place.hostname, place.port or (443 if place.scheme == "https" else 80))
        self._dummy_key, self._key, self._send = dummy_key, key, send
        self._open: dict[str, http.HTTPFlow] = {}
        self._agents_headers: dict[str, dict[str, str]] = {}
        self._streamed: dict[str, list[bytes]] = {}

    def request(self, flow: http.HTTPFlow) -> None:
        request = flow.request
        self._open[flow.id] = flow
        # The dummy is new in every run, so another local user who finds the port gets nothing from it.
        if self._key and (request.scheme, request.host, request.port) == self._target:
            own = {name: request.headers[name] for name in KEY_HEADERS if name in request.headers}
            self._agents_headers[flow.id] = own
            for name, value in own.items():
                request.headers[name] = value.replace(self._dummy_key, self._key)

    def responseheaders(self, flow: http.HTTPFlow) -> None:
        self._take_key_back(flow)
        response, key = flow.response, self._key.encode()
        response.headers.fields = tuple((mask(name, key), mask(value, key)) for name, value in response.headers.fields)
        response.data.reason = mask(response.data.reason, key)
        # An answer that is compressed in spite of our request can be masked only once it is whole.
        if response.raw_content is None and response.headers.get("content-encoding", "identity") == "identity":
            masker, pieces = Masker(key), self._streamed.setdefault(flow.id, [])

            def pass_on(piece: bytes) -> list[bytes]:
                pieces.append(masker.feed(piece))
                # An empty chunk would end the answer.
                return [pieces[-1]] if pieces[-1] else []

            response.stream = pass_on

    def response(self, flow: http.HTTPFlow) -> None:
        if flow.id not in self._streamed and (content := flow.response.get_content(strict=False)):
            masked = mask(content, self._key.encode())
            if masked != content:
                flow.response.content = masked
        self._save(flow)

    def error(self, flow: http.HTTPFlow) -> None:
        flow.error.msg = mask(flow.error.msg.encode(errors="replace"), self._key.encode()).decode()
        self._save(flow)

    def save_unfinished(self) -> None:
        for flow in list(self._open.values()):
            flow.error = flows.Error(UNFINISHED)
            self._save(flow)

    def _take_key_back(self, flow: http.HTTPFlow) -> None:
        for name, value in self._agents_headers.pop(flow.id, {}).items():
            flow.request.headers[name] = value

    def _save(self, flow: http.HTTPFlow) -> None:
        self._take_key_back(flow)
        if self._open.pop(flow.id, None) is None:
            return
        if flow.id in self._streamed:
            flow.response.raw_content = b"".join(self._streamed.pop(flow.id))
        saved, plain = io.BytesIO(), flow.copy()
        # The host searches each body for credentials, and knows fewer encodings.
        for message in filter(None, (plain.request, plain.response)):
            if "content-encoding" in message.headers:
                with contextlib.suppress(ValueError):
                    message.decode()
        FlowWriter(saved).add(plain)
        data = mask(saved.getvalue(), self._key.encode())
        for event in data_events("flow", data):
            self._send(event)
        answer = (flow.response.get_content(strict=False) or b"") if flow.response else b""
        status = flow.response.status_code if flow.response else None
        self._send(
            {
                "event": "exchange",
                "method": flow.request.method[:20],
                "path": flow.request.path.partition("?")[0][:200],
                "failure": answer_failure(status, flow.error.msg[:300] if flow.error else "", answer),
                "usage": read_usage(answer),
            }
        )
