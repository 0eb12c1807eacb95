"""Hosts one adapter, and through it one harness. It is started by the supervisor, which outlives it."""

import gc
import importlib.util
import os
import queue
import sys
import threading
from typing import Any

from shellproof.guest.api import Adapter, Command, HarnessCrashed, Launch, Live, Result
from shellproof.guest.outbox import PIECE_CHARACTERS, ForwardedLive, Outbox
from shellproof.guest.wire import Channel

Frame = dict[str, Any]

KEPT_CHARACTERS = 128 * 1024
# Made at the start: at the container's process limit no thread can be added.
SPARE_THREADS = 3


def take_control_channel() -> Channel:
    """Harnesses pass their stdin to commands and print banners, so the channel moves before any is imported."""
    channel = Channel.from_standard_streams()
    # The write end stays open and silent: a command that inherits this stdin waits, as it would in an application.
    idle_pipe, _write_end = os.pipe()
    os.dup2(idle_pipe, 0)
    os.close(idle_pipe)
    os.dup2(2, 1)
    return channel


def load_adapter_class(folder: str) -> type[Adapter]:
    sys.path.insert(0, folder)
    spec = importlib.util.spec_from_file_location("adapter", os.path.join(folder, "adapter.py"))
    assert spec and spec.loader
    module = sys.modules["adapter"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    found = [item for item in vars(module).values() if isinstance(item, type) and issubclass(item, Adapter)]
    leaves = [item for item in found if not any(other is not item and issubclass(other, item) for other in found)]
    if len(leaves) != 1 or leaves[0] is Adapter:
        raise TypeError("adapter.py must hold exactly one subclass of shellproof.guest.api.Adapter")
    return leaves[0]


def cut_middle(text: str, kept: int = KEPT_CHARACTERS) -> str:
    if len(text) > kept:
        half = kept // 2
        text = f"{text[:half]}\n[shellproof cut {len(text) - 2 * half} characters here]\n{text[-half:]}"
    return text


def describe(result: Result, sought: list[str]) -> Frame:
    return vars(result) | {
        "output": cut_middle(result.output),
        "raw": cut_middle(result.raw),
        "output_length": len(result.output),
        "raw_length": len(result.raw),
        # Searched before the cut, which must never turn into a harness's lost output.
        "found": [text for text in sought if text in result.output],
    }


class Worker:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._outbox = Outbox(channel)
        self._main_calls: queue.SimpleQueue[Frame] = queue.SimpleQueue()
        self._spare_calls: queue.SimpleQueue[Frame] = queue.SimpleQueue()
        self._main_busy = threading.Lock()
        self._adapter: Adapter
        self._faulty_live = False

    def serve(self) -> None:
        threading.Thread(target=self._dispatch, daemon=True).start()
        for _ in range(SPARE_THREADS):
            threading.Thread(target=self._serve_spare, daemon=True).start()
        while True:
            request = self._main_calls.get()
            reply = self._answer(request)
            self._main_busy.release()
            self._outbox.put(reply)
            if request["op"] == "exit":
                # Leave by the front door, so that a library's own exit handlers run.
                self._outbox.flush()
                return

    def _dispatch(self) -> None:
        while (request := self._channel.receive()) is not None:
            on_main = self._main_busy.acquire(blocking=False)
            (self._main_calls if on_main else self._spare_calls).put(request)
        os._exit(1)

    def _serve_spare(self) -> None:
        while True:
            request = self._spare_calls.get()
            self._outbox.put(self._answer(request))
            if request["op"] == "exit":
                self._outbox.flush()
                os._exit(0)

    def _answer(self, request: Frame) -> Frame:
        try:
            return {"id": request["id"], "reply": self._perform(request)}
        except BaseException as error:
            import traceback

            traceback.print_exc()
            if isinstance(error, HarnessCrashed):
                return {"id": request["id"], "crashed": cut_middle(str(error))}
            return {"id": request["id"], "error": cut_middle(f"{type(error).__name__}: {error}")}

    def _perform(self, request: Frame) -> Frame:
        match request["op"]:
            case "open":
                return self._open(request)
            case "run":
                result = self._adapter.run(self._command(request))
            case "start":
                result = self._adapter.start(self._command(request))
            case "poll":
                result = self._adapter.poll(request["job"])
            case "stop":
                result = self._adapter.stop(request["job"])
            case "cancel":
                self._adapter.cancel(str(request["request"]))
                return {"outcome": "stopped"}
            case "exit":
                self._adapter.close()
                return {"outcome": "exited"}
            case unknown:
                raise ValueError(f"unknown request {unknown!r}")
        return describe(result, request["sought"])

    def _open(self, request: Frame) -> Frame:
        self._faulty_live = request["faulty_live"]
        launch = Launch(**request["launch"] | {"workdir": os.getcwd(), "attach": self._attach})
        # Importing a framework makes many objects and no garbage, so collecting meanwhile only costs time.
        gc.disable()
        self._adapter = load_adapter_class(request["adapter_dir"])(launch)
        gc.freeze()
        gc.enable()
        return {
            "harness": self._adapter.harness_pid(),
            "python": getattr(sys, "_base_executable", sys.executable),
            "windows": os.name == "nt",
        }

    def _command(self, request: Frame) -> Command:
        live = ForwardedLive(self._outbox, request["id"], self._faulty_live) if request["watch"] else Live()
        return Command(str(request["id"]), request["command"], request["timeout"], live)

    def _attach(self, name: str, text: str) -> None:
        for offset in range(0, len(text), PIECE_CHARACTERS):
            self._outbox.put({"event": "attach", "name": name, "text": text[offset : offset + PIECE_CHARACTERS]})


def main() -> None:
    if sys.platform != "win32" and (terminal := os.environ.pop("SHELLPROOF_TERMINAL", None)):
        import fcntl
        import termios

        fcntl.ioctl(os.open(terminal, os.O_RDWR), termios.TIOCSCTTY, 0)
    Worker(take_control_channel()).serve()
