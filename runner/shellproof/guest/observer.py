"""The resident observer: reads /proc inside the container, for hosts that can't read it from outside."""

import os

from shellproof.guest.common.procfs import read_table
from shellproof.guest.common.wire import Channel


def main() -> None:
    channel = Channel.from_standard_streams()
    while (request := channel.receive()) is not None:
        try:
            table = read_table("/proc", request["sockets"], request["measured"])
        except OSError as error:
            channel.send({"error": str(error)})
            continue
        table["processes"] = [process for process in table["processes"] if process["pid"] != os.getpid()]
        channel.send({"table": table})
