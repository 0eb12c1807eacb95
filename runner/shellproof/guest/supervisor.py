"""The lab's process inside the sandbox. It starts workers, relays their frames and outlives them.

It ends when its standard input does, so a lab that is killed takes its sandbox with it.
"""

import contextlib
import os
import signal
import subprocess
import sys
import threading

from shellproof.guest import errands
from shellproof.guest.wire import Channel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shellproof.guest.wire import Frame

MAX_LOG_BYTES = 512 * 1024


class WorkerProcess:
    def __init__(self, host: Channel, request: "Frame", root: str) -> None:
        self._host = host
        home, temporary = os.path.join(root, "home"), os.path.join(root, "tmp")
        env = os.environ | {"HOME": home, "TMPDIR": temporary} | request["env"]
        if sys.platform == "win32":
            env |= {"USERPROFILE": home, "TEMP": temporary, "TMP": temporary}
        if request["path_first"]:
            env["PATH"] = os.path.join(root, "work", request["path_first"]) + os.pathsep + env["PATH"]
        self.terminal = None
        if sys.platform != "win32" and request["terminal"]:
            self.terminal, user_side = os.openpty()
            env["SHELLPROOF_TERMINAL"] = os.ttyname(user_side)
        # A session of its own: a harness that signals its process group must not take the supervisor along.
        self.process = subprocess.Popen(
            request["argv"],
            cwd=os.path.join(root, "work"),
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
        assert self.process.stdin and self.process.stdout
        self.channel = Channel(self.process.stdout, self.process.stdin)
        self._relays = [threading.Thread(target=job, daemon=True) for job in (self._relay_frames, self._relay_log)]
        for thread in (*self._relays, threading.Thread(target=self._report_exit, daemon=True)):
            thread.start()

    def _relay_frames(self) -> None:
        while (line := self.channel.receive_line()) is not None:
            self._host.send_line(line)

    def _relay_log(self) -> None:
        assert self.process.stderr
        room = MAX_LOG_BYTES
        while piece := os.read(self.process.stderr.fileno(), 65536):
            if room > 0:
                room -= len(piece)
                text = piece.decode(errors="replace") + ("\n[shellproof cut the rest]\n" if room <= 0 else "")
                self._host.send({"event": "attach", "name": "harness.log", "text": text})

    def _report_exit(self) -> None:
        status = self.process.wait()
        # Last words go first, unless a leaked child holds the pipe open.
        for relay, patience in zip(self._relays, (2, 0.05), strict=True):
            relay.join(patience)
        self._host.send({"event": "worker-exit", "pid": self.process.pid, "status": status})


class Supervisor:
    def __init__(self, host: Channel, root: str) -> None:
        self._host = host
        self._root = root
        self._workdir = os.path.join(root, "work")
        self.worker: WorkerProcess | None = None

    def serve(self) -> None:
        while (request := self._host.receive()) is not None:
            if request.pop("to") == "worker":
                assert self.worker
                # A dead worker is reported by its exit event.
                with contextlib.suppress(OSError):
                    self.worker.channel.send(request)
                continue
            try:
                self._host.send({"id": request["id"], "reply": self._perform(request)})
            except Exception as error:
                self._host.send({"id": request["id"], "error": f"{type(error).__name__}: {error}"})

    def _perform(self, request: "Frame") -> "Frame":
        match request["op"]:
            case "hello":
                errands.lay_out(self._root, request["files"])
                return {"pid": os.getpid(), "workdir": self._workdir, "ports": errands.free_ports(request["ports"])}
            case "spawn":
                self.worker = WorkerProcess(self._host, request, self._root)
                return {"pid": self.worker.process.pid}
            case "signal":
                with contextlib.suppress(ProcessLookupError):
                    os.kill(request["pid"], getattr(signal, "SIG" + request["signal"], signal.SIGTERM))
                return {}
            case "type":
                assert self.worker and self.worker.terminal is not None
                os.write(self.worker.terminal, request["text"].encode() + b"\n")
                return {}
            case "touch":
                errands.write_file(self._workdir, request["path"], "")
                return {}
            case "read":
                return {"tail": errands.read_tail(os.path.join(self._workdir, request["path"]))}
            case "fetch":
                return dict(errands.fetch(request["port"]))
            case "oom-kills":
                return {"count": errands.oom_kills()}
        raise ValueError(f"unknown request {request['op']!r}")


def _pass_on_default_signals() -> None:
    """What `nohup` or a script's `&` ignores would reach the harness's commands, and its Ctrl-C would seem to fail."""
    if sys.platform == "win32":
        return
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    for number in signal.Signals:
        if signal.getsignal(number) == signal.SIG_IGN:
            # Unlike SIG_IGN, a handler ends at exec.
            signal.signal(number, lambda *_: None)


def main() -> None:
    root, sandbox = sys.argv[2:4]
    _pass_on_default_signals()
    supervisor = Supervisor(Channel.from_standard_streams(), root)
    if sandbox == "docker":
        supervisor.serve()
    else:
        from shellproof.guest.custody import custody

        with custody(root, lambda: supervisor.worker.process.pid if supervisor.worker else None):
            supervisor.serve()
    # Threads may be blocked on pipes that leaked processes hold open.
    os._exit(0)
