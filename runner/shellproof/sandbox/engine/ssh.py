"""Reaches an `ssh://` engine through the user's own ssh client, as the `docker` command does.

The Docker SDK's two ways both need paramiko, and the one that runs ssh can't read a stream piece by piece.
"""

import atexit
import os
import shutil
import socket
import subprocess
import tempfile
import threading
from pathlib import Path
from urllib.parse import urlsplit


class SshRelay:
    """A private Unix socket at `address`. Each connection to it runs `docker system dial-stdio` on the remote machine.

    Raises ValueError if `url` is bad, or if this machine can't relay.
    """

    def __init__(self, url: str) -> None:
        remote = urlsplit(url)
        if not remote.hostname:
            raise ValueError("the address names no host")
        if os.name == "nt":
            raise ValueError("an ssh:// engine can't be used from Windows")
        if not shutil.which("ssh"):
            raise ValueError("the ssh client isn't installed")
        # A run opens many connections at once, so ssh can't ask for a password.
        self._argv = ["ssh", "-T", "-o", "BatchMode=yes", "-o", "ConnectTimeout=10"]
        self._argv += ["-l", remote.username] if remote.username else []
        self._argv += ["-p", str(remote.port)] if remote.port else []
        self._argv += ["--", remote.hostname, "docker", "system", "dial-stdio"]
        self._folder = tempfile.mkdtemp(prefix="shellproof-")
        atexit.register(shutil.rmtree, self._folder, ignore_errors=True)
        self._stderr = Path(self._folder, "stderr")
        self._stderr.touch()
        self.address = f"unix://{self._folder}/socket"
        listener = socket.create_server(f"{self._folder}/socket", family=socket.AF_UNIX)
        threading.Thread(target=self._serve, args=(listener,), daemon=True).start()

    def complaint(self) -> str:
        """The last line that ssh or the remote command wrote to stderr."""
        return self._stderr.read_text(errors="replace").strip().rpartition("\n")[2].rstrip(".")

    def _serve(self, listener: socket.socket) -> None:
        while True:
            with listener.accept()[0] as connection, self._stderr.open("ab") as stderr:
                # In a session of its own, ssh survives Ctrl-C, so the lab can still remove its containers.
                ssh = subprocess.Popen(
                    self._argv,
                    stdin=connection.fileno(),
                    stdout=connection.fileno(),
                    stderr=stderr,
                    start_new_session=True,
                )
            threading.Thread(target=ssh.wait, daemon=True).start()
