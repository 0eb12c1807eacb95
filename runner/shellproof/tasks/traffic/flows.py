"""Reads the HTTP exchanges in a mitmproxy flow file, and writes a flow back.

mitmproxy is installed only in the proxy's image, and it needs a newer Python than the host may have. Its files are a
sequence of tnetstrings (`LENGTH:DATA` and one character for the type), which this module reads directly.
"""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from shellproof.errors import InputError

MAX_FLOW_BYTES = 256 * 1024 * 1024
_MAX_PREFIX_BYTES = 12
_SCALARS: dict[bytes, Callable[[bytes], object]] = {
    b",": bytes,
    b";": lambda data: data.decode(errors="replace"),
    b"#": int,
    b"^": float,
    b"!": lambda data: data == b"true",
    b"~": lambda data: None,
}


@dataclass(frozen=True, kw_only=True)
class HttpExchange:
    """One request and whatever came of it. Times are seconds since the epoch, by the proxy's clock."""

    method: str
    origin: str
    path: str
    request: bytes
    status: int | None
    answer: bytes
    # What mitmproxy says went wrong with the connection.
    error: str
    started: float
    ended: float


def read_exchanges(path: Path) -> Iterator[HttpExchange]:
    """Yields the exchanges in the order in which they ended. Only one is in memory at a time.

    Raises:
        InputError: The file can't be read, or isn't a whole flow file.
    """
    try:
        with path.open("rb") as file:
            yield from exchanges_in(file, str(path))
    except OSError as error:
        raise InputError(f"{path}: can't read it: {error.strerror}") from None


def exchanges_in(file: IO[bytes], name: str) -> Iterator[HttpExchange]:
    """As `read_exchanges`, for an open file."""
    try:
        while (flow := next_flow(file)) is not None:
            if flow["type"] == "http":
                yield _exchange(flow)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise InputError(f"{name}: it isn't a mitmproxy flow file, or it is cut short") from None


def encode_flow(value: Any) -> bytes:
    """The reverse of `next_flow`."""
    if isinstance(value, dict):
        data, kind = b"".join(encode_flow(item) for pair in value.items() for item in pair), b"}"
    elif isinstance(value, list):
        data, kind = b"".join(map(encode_flow, value)), b"]"
    elif isinstance(value, bytes | str):
        data, kind = (value, b",") if isinstance(value, bytes) else (value.encode(), b";")
    else:
        data = b"" if value is None else str(value).lower().encode()
        kind = {type(None): b"~", bool: b"!", int: b"#", float: b"^"}[type(value)]
    return b"%d:%s%s" % (len(data), data, kind)


def next_flow(file: IO[bytes]) -> Any:
    """mitmproxy's state of the next flow, or None at the end of the file."""
    prefix = b""
    while not prefix.endswith(b":") and len(prefix) < _MAX_PREFIX_BYTES and (byte := file.read(1)):
        prefix += byte
    if not prefix:
        return None
    if not 0 <= (size := int(prefix[:-1])) <= MAX_FLOW_BYTES:
        raise ValueError("the flow is too large")
    return dict(_parse(prefix + file.read(size + 1), 0)[0])


def _parse(data: bytes, start: int) -> tuple[Any, int]:
    """The value that begins at `start`, and the position after it."""
    first = data.index(b":", start, start + _MAX_PREFIX_BYTES) + 1
    if not (digits := data[start : first - 1]).isdigit():
        raise ValueError("a length is missing")
    end = first + int(digits)
    kind = data[end : end + 1]
    if kind not in (b"]", b"}"):
        return _SCALARS[kind](data[first:end]), end + 1
    items, position = [], first
    while position < end:
        item, position = _parse(data, position)
        items.append(item)
    return items if kind == b"]" else dict(zip(items[::2], items[1::2], strict=True)), end + 1


def _exchange(flow: dict[str, Any]) -> HttpExchange:
    request, response, error = flow["request"], flow["response"] or {}, flow["error"] or {}
    started = float(request["timestamp_start"])
    return HttpExchange(
        method=request["method"].decode(errors="replace"),
        origin=f"{request['scheme'].decode(errors='replace')}://{request['host']}",
        path=request["path"].decode(errors="replace").partition("?")[0],
        request=body_of(request),
        status=response.get("status_code"),
        answer=body_of(response),
        error=str(error.get("msg", "")),
        started=started,
        ended=max(started, float(response.get("timestamp_end") or error.get("timestamp") or started)),
    )


def body_of(message: dict[str, Any]) -> bytes:
    """A body that can't be unpacked stays as it is, and is then reported as unreadable."""
    content: bytes = message.get("content") or b""
    headers = {name.lower(): value.lower() for name, value in message.get("headers", ())}
    if headers.get(b"content-encoding") not in (b"gzip", b"deflate"):
        return content
    try:
        # Adding 32 makes zlib accept both headers.
        return zlib.decompressobj(zlib.MAX_WBITS + 32).decompress(content, MAX_FLOW_BYTES)
    except zlib.error:
        return content
