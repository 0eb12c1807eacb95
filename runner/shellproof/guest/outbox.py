"""The worker's outgoing frames. Nothing that sends ever waits, so watching a command can't slow it down."""

import collections
import threading
from typing import Any

from shellproof.guest.api import Live, Stream
from shellproof.guest.wire import Channel

BACKLOG_CHARACTERS = 8 * 1024 * 1024
PIECE_CHARACTERS = 64 * 1024
# What a queued frame costs beyond its text, so that a flood of tiny pieces is bounded too.
FRAME_COST = 200


def _cost(frame: dict[str, Any]) -> int:
    return len(frame["text"]) + FRAME_COST if frame.get("kind") == "output" else 0


class Outbox:
    """Keeps order. When the host falls behind, the oldest live output gives way, and the next piece says how much."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._frames: collections.deque[dict[str, Any]] = collections.deque()
        self._backlog = 0
        self._dropped: collections.Counter[int] = collections.Counter()
        self._changed = threading.Condition()
        threading.Thread(target=self._send_forever, daemon=True).start()

    def put(self, frame: dict[str, Any]) -> None:
        with self._changed:
            self._frames.append(frame)
            self._backlog += _cost(frame)
            if self._backlog > BACKLOG_CHARACTERS:
                self._drop_oldest_output()
            self._changed.notify_all()

    def flush(self) -> None:
        sent = threading.Event()
        self.put({"flushed": sent})
        sent.wait()

    def _drop_oldest_output(self) -> None:
        kept = []
        while self._backlog > BACKLOG_CHARACTERS // 2:
            frame = self._frames.popleft()
            if cost := _cost(frame):
                self._backlog -= cost
                self._dropped[frame["request"]] += len(frame["text"])
            else:
                kept.append(frame)
        self._frames.extendleft(reversed(kept))

    def _send_forever(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._frames)
                frame = self._frames.popleft()
                self._backlog -= _cost(frame)
                if frame.get("kind") in ("output", "end") and frame["request"] in self._dropped:
                    frame["dropped"] = self._dropped.pop(frame["request"])
            if "flushed" in frame:
                frame["flushed"].set()
            else:
                self._channel.send(frame)


class ForwardedLive(Live):
    def __init__(self, outbox: Outbox, request: int, faulty: bool) -> None:
        self._outbox = outbox
        self._request = request
        self._faulty = faulty

    def start(self, command: str, cwd: str) -> None:
        self._forward(kind="start", text=command, cwd=cwd)

    def output(self, stream: Stream, text: str) -> None:
        for offset in range(0, len(text), PIECE_CHARACTERS):
            self._forward(kind="output", stream=stream, text=text[offset : offset + PIECE_CHARACTERS])

    def end(self, exit_code: int | None, killed: bool) -> None:
        self._forward(kind="end", exit_code=exit_code, killed=killed)

    def _forward(self, **fields: Any) -> None:
        self._outbox.put({"event": "live", "request": self._request, **fields})
        if self._faulty:
            raise RuntimeError("this live-output callback is faulty on purpose")
