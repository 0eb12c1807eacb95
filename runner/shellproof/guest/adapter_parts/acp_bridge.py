"""The "agent" that an ACP client starts. It hands its stdin and stdout to the worker, so nothing is relayed."""

import socket
import sys

if __name__ == "__main__":
    with socket.socket(socket.AF_UNIX) as worker:
        worker.connect(sys.argv[1])
        socket.send_fds(worker, [b"."], [0, 1])
        # The client takes this process for the agent, so it stays until the worker is done.
        worker.recv(1)
