"""`--debug`: says what failed and who survived, and joins the user's terminal to a shell in the container."""

import os
import sys

from shellproof.cli.terminal import paint, say, write
from shellproof.errors import InputError
from shellproof.files.escape import one_line
from shellproof.guest.common.wire import unpacked
from shellproof.sandbox.connection import Frame
from shellproof.shell.report.processes import process_tree
from shellproof.shell.run.debug import Debugger, DebugScene
from shellproof.tasks.run import terminal


def debugger_if(wanted: bool) -> Debugger | None:
    """What `--debug` asks for. Raises InputError where there is no terminal, so call this before anything runs."""
    if not wanted:
        return None
    if sys.platform == "win32" or not (os.isatty(terminal.KEYBOARD) and os.isatty(terminal.SCREEN)):
        raise InputError("--debug opens a shell, so it needs a POSIX terminal as both stdin and stdout.")
    return _visit


def _visit(scene: DebugScene) -> None:
    _introduce(scene)
    shell = scene.open_shell(terminal.terminal_env())

    def send(frame: Frame) -> None:
        if frame["event"] == "keys":
            shell.type(unpacked(frame))
        else:
            shell.resize(*frame["size"])

    try:
        shell.resize(*terminal.terminal_size())
        with terminal.joined(send, on_hangup=shell.close):
            while data := shell.read():
                terminal.show(data)
    finally:
        shell.close()
    say()


def _introduce(scene: DebugScene) -> None:
    failure, left = scene.failure, scene.survivors
    when = f"at the check {failure.id}" if failure else "after its last command"
    write(paint(one_line(f"\nStopped {scene.title} {when}".strip()), "bold", sys.stdout), sys.stdout)
    if failure:
        say(f"  expected: {one_line(failure.expected)}\n  observed: {one_line(failure.detail)}")
    if failure and failure.cause:
        say(f"  cause:    {one_line(failure.cause.text, 600)}")
    say(f"Survivors:{'' if left.processes else ' none'}")
    for line in process_tree(left.processes):
        say(f"  {line}")
    if left.listeners:
        say(f"Open ports: {', '.join(f'{each.address}:{each.port}' for each in left.listeners)}")
    pid = left.processes[0].pid if left.processes else scene.harness_pid
    say(f"The harness's pid: {scene.harness_pid}. Try: ps -ejH; lsof -p {pid}; strace -f -p {pid}")
    say("This shell is in the container. Leaving it removes the container.")
