"""The resident observer: reads /proc inside the container, for hosts that can't read it from outside."""

import os
import time
from typing import Any

from shellproof.guest.common.procfs import read_table
from shellproof.guest.common.wire import Channel


def _look(request: dict[str, Any]) -> dict[str, Any]:
    start = time.monotonic()
    table = read_table("/proc", request["sockets"], request["measured"])
    others = [process for process in table["processes"] if process["pid"] != os.getpid()]
    return table | {"processes": others, "seconds": time.monotonic() - start}


def main() -> None:
    channel = Channel.from_standard_streams()
    for request in channel.frames({}):
        channel.answer(request, _look)
