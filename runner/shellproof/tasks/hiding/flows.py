"""Hides credentials in mitmproxy's flows, which it then still opens and replays."""

from collections.abc import Iterator
from typing import IO, Any

from shellproof.files.secrets import Secrets
from shellproof.tasks.hiding.text import hide_apart, hide_text
from shellproof.tasks.traffic.flows import body_of, encode_flow, next_flow


def hide_flows(secrets: Secrets, file: IO[bytes]) -> Iterator[bytes]:
    while (flow := next_flow(file)) is not None:
        # It is the flow as it was before an edit on mitmweb's page.
        flow["backup"] = None
        flow["comment"] = secrets.hide(flow["comment"])
        if flow["error"]:
            flow["error"]["msg"] = secrets.hide(flow["error"]["msg"])
        for message in filter(None, (flow["request"], flow["response"])):
            _hide_message(secrets, message)
        yield encode_flow(flow)


def _hide_message(secrets: Secrets, message: dict[str, Any]) -> None:
    if message["content"]:
        own = {name.lower(): value.lower() for name, value in message["headers"]}
        plain = body_of(message)
        # The proxy has unpacked every whole body. What is still packed can't be searched, so it isn't kept.
        unreadable = plain == message["content"] and own.get(b"content-encoding", b"identity") != b"identity"
        message["content"] = b"" if unreadable else hide_text(secrets, plain)
        message["headers"] = [
            [name, b"%d" % len(message["content"]) if name.lower() == b"content-length" else value]
            for name, value in message["headers"]
            if name.lower() != b"content-encoding"
        ]
    for key in message.keys() & {"path", "reason"}:
        message[key] = secrets.hide_bytes(message[key])
    fields = [*message["headers"], *(message["trailers"] or ())]
    lines = hide_apart(secrets, [b": ".join(field).decode("latin-1") for field in fields], "\n")
    for field, line in zip(fields, lines, strict=True):
        field[:] = line.encode("latin-1").partition(b": ")[::2]
