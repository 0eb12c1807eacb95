"""The mitmproxy addon that answers from a recorded run, and reports where the new run departs from it."""

# mypy: disable-error-code="import-not-found"
import json
from collections.abc import Callable, Sequence
from typing import Any

from mitmproxy import http
from mitmproxy.io import FlowReader

from shellproof.guest.proxy.replay_diff import RecordedRequests, RequestSummary, summarize_request


class BadRecording(Exception):
    pass


class Replayer:
    def __init__(self, path: str, volatile: Sequence[str], send: Callable[[dict[str, Any]], None]) -> None:
        self._volatile, self._send = volatile, send
        try:
            with open(path, "rb") as file:
                flows = [flow for flow in FlowReader(file).stream() if isinstance(flow, http.HTTPFlow)]
        except Exception as error:
            raise BadRecording(f"mitmproxy can't read it as a flow file: {error}") from None
        # An agent may hang up as soon as it has the last event, so a flow with an error may hold a whole answer.
        self._flows = [flow for flow in flows if flow.response and flow.response.raw_content is not None]
        if not self._flows:
            raise BadRecording("it holds no answered request, so there is nothing to replay")
        self._recording = RecordedRequests([self._summarize(flow) for flow in self._flows])
        self._model_requests = 0

    def request(self, flow: http.HTTPFlow) -> None:
        index, departure = self._recording.answer(self._summarize(flow))
        if index is None:
            # Agents retry a 5xx status for minutes.
            error = {"type": "invalid_request_error", "message": f"The replay can't answer: {departure}."}
            body = json.dumps({"type": "error", "error": error})
            flow.response = http.Response.make(400, body, {"content-type": "application/json"})
        else:
            flow.response = self._flows[index].response.copy()
            flow.response.refresh()
        if flow.request.method == "POST":
            self._model_requests += 1
            if departure:
                flow.comment = f"Departs from the recording: {departure}"
                self._send({"event": "departure", "text": f"request {self._model_requests}: {departure}"})

    def unused(self) -> list[str]:
        return [f"POST {each.line[1]}" for each in self._recording.unused.values() if each.line[0] == "POST"]

    def _summarize(self, flow: http.HTTPFlow) -> RequestSummary:
        request = flow.request
        return summarize_request(request.method, request.path, request.get_content(strict=False) or b"", self._volatile)
