"""Starts an ACP client and plays its agent, up to a prompt turn that stays open for terminal calls.

The adapter's `settings` say how the client starts:

    command    its command line, as a list
    env        variables to add to its environment
    files      configuration files to write, by path under its home directory
    stdin      `idle` (the default) for an open, silent pipe; `empty` for a client that reads stdin to its end

In all of them {harness} is where the package is installed, {adapter} the adapter's folder, {workdir} the working
directory, and {agent} the path of a program that takes no arguments and is the agent.
"""

import os
import select
import shlex
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from pathlib import Path
from typing import Any

from shellproof.guest.adapter_parts.settings_files import harness_environment, write_settings
from shellproof.guest.api import Launch, UnknownResult, check_exit_status
from shellproof.guest.jsonrpc import Message, Peer, as_json, crash_of

PROTOCOL_VERSION = 1
SESSION = "shellproof"


class AcpSession:
    def __init__(self, launch: Launch) -> None:
        self._prompt: Future[Message] = Future()
        self._turn_over = False
        with socket.socket(socket.AF_UNIX) as listener:
            self.client = start_client(launch, write_agent(listener))
            while not select.select([listener], [], [], 0.1)[0]:
                if self.client.poll() is not None:
                    raise RuntimeError(f"no agent was started: {crash_of(self.client)}")
            self._bridge, _ = listener.accept()
        _, (incoming, outgoing), _, _ = socket.recv_fds(self._bridge, 1, 2)
        streams = os.fdopen(incoming, "rb"), os.fdopen(outgoing, "wb")
        self._peer = Peer(self.client, self._on_message, partial(launch.attach, "wire.log"), streams)
        # An agent exits when its input ends, and a client may wait for that.
        self._peer.ended.add_done_callback(lambda _: self._bridge.close())
        self._peer.listen()
        either: list[Future[Any]] = [self._prompt, self._peer.ended]
        wait(either, return_when=FIRST_COMPLETED)
        if not self._prompt.done():
            raise RuntimeError(f"no prompt came: {self._peer.ended.result()}")

    def request(self, method: str, **params: Any) -> Future[Any]:
        return self._peer.request(method, {"sessionId": SESSION, **params})

    def close(self) -> None:
        """End the turn, after which a headless client exits."""
        self._end_turn("end_turn")
        check_exit_status(self.client.wait())

    def _end_turn(self, reason: str) -> None:
        if self._prompt.done() and not self._turn_over:
            self._turn_over = True
            self._peer.respond(self._prompt.result(), {"stopReason": reason})

    def _on_message(self, message: Message) -> None:
        match message["method"]:
            case "initialize":
                check_terminals(message)
                self._peer.respond(message, {"protocolVersion": PROTOCOL_VERSION, "agentCapabilities": {}})
            case "session/new":
                self._peer.respond(message, {"sessionId": SESSION})
            case "session/prompt" if not self._prompt.done():
                self._prompt.set_result(message)
            case "session/cancel":
                # Terminals are left as they are: what the client does with them is under test.
                self._end_turn("cancelled")
            case _:
                self._peer.decline(message)


def check_terminals(initialize: Message) -> None:
    """A client names its newest version. One that offers terminals all the same can go on with ours."""
    offer = initialize["params"]
    if offer.get("clientCapabilities", {}).get("terminal"):
        return
    problem = "the client offers no terminals"
    if (version := offer.get("protocolVersion")) != PROTOCOL_VERSION:
        problem = (
            f"the client asks for ACP version {as_json(version)}, and the lab speaks only version {PROTOCOL_VERSION}, "
            f"the last with `terminal/*` methods. Set the client to version {PROTOCOL_VERSION}"
        )
    raise UnknownResult(as_json(initialize), problem)


def write_agent(listener: socket.socket) -> Path:
    """A program without arguments, because clients differ in how they take and split an agent's command line."""
    folder = Path(tempfile.mkdtemp(prefix="acp-"))
    listener.bind(str(folder / "socket"))
    listener.listen()
    bridge = [sys.executable, "-IS", str(Path(__file__).with_name("acp_bridge.py")), str(folder / "socket")]
    agent = folder / "agent"
    agent.write_text(f"#!/bin/sh\nexec {shlex.join(bridge)}\n")
    agent.chmod(0o700)
    return agent


def start_client(launch: Launch, agent: Path) -> "subprocess.Popen[bytes]":
    adapter = os.path.dirname(sys.modules["adapter"].__file__ or "")
    places = {"harness": launch.harness_dir, "adapter": adapter, "workdir": launch.workdir, "agent": str(agent)}

    def fill(text: str) -> str:
        # Not str.format: configuration files are full of braces.
        for name, value in places.items():
            text = text.replace(f"{{{name}}}", value)
        return text

    settings = launch.settings
    if not isinstance(settings.get("command"), list):
        raise ValueError("adapter.yaml needs `settings.command`: the ACP client's command line, as a list")
    if unknown := sorted(set(settings) - {"command", "env", "files", "stdin", "driver", "lines"}):
        raise ValueError(f"adapter.yaml: unknown setting {unknown[0]!r}. Use command, env, files or stdin.")
    if settings.get("stdin", "idle") not in ("idle", "empty"):
        raise ValueError("adapter.yaml: `settings.stdin` must be idle or empty")
    write_settings(launch, [(name, fill(as_text(text))) for name, text in settings.get("files", {}).items()])
    return subprocess.Popen(
        [fill(as_text(part)) for part in settings["command"]],
        env=harness_environment(
            launch, {name: fill(as_text(value)) for name, value in settings.get("env", {}).items()}
        ),
        stdin=subprocess.DEVNULL if settings.get("stdin") == "empty" else None,
    )


def as_text(value: object) -> str:
    """YAML reads `true` and `1` as values. JSON spells them as they were written, and suits a mapping in `files`."""
    return value if isinstance(value, str) else as_json(value)
