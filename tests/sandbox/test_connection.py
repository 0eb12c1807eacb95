"""Both ends of the protocol, over a pair of sockets."""

import io
import socket

import pytest

from shellproof.errors import InputError, LabError
from shellproof.guest.common.tunnel import in_background
from shellproof.guest.common.wire import CHUNK_BYTES, Channel, Refusal, data_events, unpacked
from shellproof.sandbox.connection import Connection


@pytest.fixture
def ends():
    """The host's connection, the guest's channel, and the `note` events that the host has got."""
    near, far = socket.socketpair()
    notes = []
    host, guest = (Channel(end.makefile("rb"), end.makefile("wb", buffering=0)) for end in (near, far))
    guest.close = lambda: far.shutdown(socket.SHUT_RDWR)
    yield Connection(host, "the guest", lambda: "out of cheese", {"note": notes.append}), guest, notes
    near.shutdown(socket.SHUT_RDWR)


def test_answers_find_their_requests_in_any_order_and_outlive_the_connection(ends):
    host, guest, notes = ends
    first, second = (host.request(host.reserve(), op) for op in ("one", "two"))
    for request in reversed([guest.receive(), guest.receive()]):
        guest.send({"event": "note"})
        guest.answer(request, lambda request: {"did": request["op"]})
    guest.close()
    host.join()
    assert (host.reply(first, 60), host.reply(second, 60), len(notes)) == ({"did": "one"}, {"did": "two"}, 2)
    with pytest.raises(LabError, match=r"Lost the guest: the connection closed.*\n  out of cheese"):
        host.ask("three", 60)


@pytest.mark.parametrize(
    ("raised", "error", "text"),
    [(Refusal("No such port."), InputError, "^No such port.$"), (KeyError("x"), LabError, "'go' failed: KeyError")],
)
def test_a_refusal_is_the_users_to_fix_and_any_other_exception_is_the_labs(ends, raised, error, text):
    host, guest, _ = ends

    def fail(request):
        raise raised

    in_background(lambda: guest.answer(guest.receive(), fail))
    with pytest.raises(error, match=text):
        host.ask("go", 60)


@pytest.mark.parametrize("line", [b"hello\n", b'{"v": 2}\n', b'{"v": 1, "id": 9}\n', b'{"v": 1, "event": "other"}\n'])
def test_a_bad_frame_ends_the_connection(ends, line):
    host, guest, _ = ends
    guest.send_line(line)
    with pytest.raises(LabError, match=r"Lost the guest: .*frame"):
        host.ask("go", 60)


def test_a_normal_end_leaves_stderr_alone():
    asked = []
    Connection(Channel(io.BytesIO(), io.BytesIO()), "the guest", lambda: asked.append("stderr") or "").join()
    assert asked == []


def test_silence_ends_at_the_limit(ends):
    with pytest.raises(LabError, match="didn't answer 'go'"):
        ends[0].ask("go", 0.01)


@pytest.mark.parametrize("size", [0, 1, CHUNK_BYTES, CHUNK_BYTES + 1])
def test_bytes_of_any_size_cross_whole(size):
    events = list(data_events("file", b"\xff" * size))
    assert b"".join(map(unpacked, events)) == b"\xff" * size
    assert [event["last"] for event in events] == [False] * (len(events) - 1) + [True]
