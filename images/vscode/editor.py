"""Starts code-server and a headless browser on the loopback, and connects to the extension inside them."""

import shutil
import socket
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path
from urllib.parse import quote

from shellproof.guest.api import Launch
from shellproof.guest.jsonrpc import Peer, crash_of

# The container has a loopback of its own, and fixtures take their ports from 20000 up.
PORT = 18765
# extension.js knows this name too.
SOCKET_NAME = "vscode-driver.sock"
POLL_SECONDS = 0.1
BROWSER = (
    "chromium-headless-shell",
    # The container is the sandbox, and grants no privilege with which Chromium could make its own.
    "--no-sandbox",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--window-size=1280,800",
    # Without a debugging port, a headless browser exits once the page has loaded.
    "--remote-debugging-port=0",
)


class Editor:
    """The workbench, and so the terminal tool, runs in the browser. Terminals and the extension run in the server."""

    def __init__(self, launch: Launch) -> None:
        state = Path(tempfile.mkdtemp(prefix="editor-"))
        shutil.copytree(Path(__file__).with_name("extension"), state / "extensions" / "shellproof.driver-1.0.0")
        address = Path(tempfile.gettempdir(), SOCKET_NAME)
        address.unlink(missing_ok=True)
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(address))
            listener.listen()
            self.server = subprocess.Popen(server_command(launch.harness_dir, state), stdin=subprocess.DEVNULL)
            self._await_port()
            page = f"http://127.0.0.1:{PORT}/?folder={quote(launch.workdir)}"
            self.browser = subprocess.Popen(
                [*BROWSER, f"--user-data-dir={state}/browser", page], stdin=subprocess.DEVNULL
            )
            connection = self._accept(listener)
        streams = (connection.makefile("rb"), connection.makefile("wb"))
        self.peer: Peer = Peer(
            self.server, lambda message: self.peer.decline(message), partial(launch.attach, "wire.log"), streams
        )
        self.peer.listen()

    def close(self) -> None:
        for process in (self.browser, self.server):
            process.terminate()
            process.wait()

    def _await_port(self) -> None:
        """The browser loads the page only once, so the server must answer first."""
        while self.server.poll() is None:
            with socket.socket() as trial:
                if trial.connect_ex(("127.0.0.1", PORT)) == 0:
                    return
            time.sleep(POLL_SECONDS)
        raise crash_of(self.server)

    def _accept(self, listener: socket.socket) -> socket.socket:
        listener.settimeout(POLL_SECONDS)
        while not (ended := [each for each in (self.server, self.browser) if each.poll() is not None]):
            try:
                return listener.accept()[0]
            except TimeoutError:
                continue
        raise crash_of(ended[0])


def server_command(harness: str, state: Path) -> list[str]:
    # The package's own launcher needs its Node on PATH, where commands would find it too.
    return [
        f"{harness}/bin/node",
        f"{harness}/share/code-server/out/node/entry.js",
        f"--bind-addr=127.0.0.1:{PORT}",
        "--auth=none",
        "--disable-workspace-trust",
        "--disable-telemetry",
        "--disable-update-check",
        "--disable-getting-started-override",
        f"--extensions-dir={state}/extensions",
        "--enable-proposed-api=shellproof.driver",
    ]
