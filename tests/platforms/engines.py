"""Starts a private engine in namespaces of its own, and says how each kind of client gets to it."""

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from helpers.lab import ROOT, eventually

HERE = Path(__file__).parent
# Delete this folder to get newer engines.
TREE = Path("/var/tmp/shellproof-platforms/forky")
USER, SOCKET_GROUP = 4242, 4243


@dataclass
class PrivateEngine:
    state: Path
    # The first process of its namespaces.
    pid: int

    @property
    def address(self):
        return f"unix://{self.state}/shared/engine.sock"

    def docker(self, *arguments):
        return subprocess.run(["docker", "--host", self.address, *arguments], capture_output=True, text=True)


@contextlib.contextmanager
def private_engine(kind, images):
    """An engine of a kind that start_engine.sh knows, with the archive `images` loaded. Nothing of it stays."""
    if not TREE.exists():
        subprocess.run(["bash", HERE / "bootstrap.sh", TREE], check=True)
    state = Path(tempfile.mkdtemp(dir=TREE.parent))
    state.chmod(0o755)
    namespaces = ["--net", "--pid", "--mount", "--ipc", "--uts", "--cgroup"]
    # The kernel ends every process of a PID namespace with its first one, and that one ends with this process.
    argv = ["setpriv", "--pdeathsig", "KILL", "unshare", *namespaces, "--fork", "--kill-child"]
    env = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/root"}
    process = subprocess.Popen([*argv, "bash", HERE / "enter.sh", TREE, state, kind], env=env)
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
    try:
        engine = PrivateEngine(state, int(eventually(children.read_text)))
        eventually(lambda: process.poll() is not None or engine.docker("version").returncode == 0, 180)
        loaded = engine.docker("load", "--input", images)
        assert loaded.returncode == 0, loaded.stderr
        yield engine
    finally:
        # `unshare` then returns only when all of the namespace is gone.
        with contextlib.suppress(OSError, ValueError):
            os.kill(int(children.read_text()), signal.SIGKILL)
        process.wait()
        shutil.rmtree(state)
        remove_cgroups()


def remove_cgroups():
    """Removes the empty cgroups that the engines made. The kernel refuses to remove one that is in use."""
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, own = line.split(":", 2)
        for name in ("shellproof-platforms", "libpod_parent"):
            for folder, _, _ in os.walk(f"/sys/fs/cgroup/{controllers or 'unified'}{own}/{name}", topdown=False):
                with contextlib.suppress(OSError):
                    os.rmdir(folder)


def beside(engine, home):
    """Root on the engine's own machine, who sees its processes and its loopback."""
    return ["nsenter", f"--target={engine.pid}", "--pid", "--net", "--uts", "unshare", "--mount-proc"]


def apart(engine, home):
    """A client that shares only a socket with the engine, as with Docker Desktop."""
    script = f'ip link set lo up && mount -t tmpfs tmpfs {engine.state}/data && "$@"'
    return ["unshare", "--net", "--pid", "--fork", "--mount-proc", "sh", "-c", script, "sh"]


def ordinary_user(engine, home):
    """A user who has only the socket's group. No account is made for it."""
    os.chown(home, USER, USER)
    # Python or the checkout may be in root's home. In a mount namespace, an open folder with just those replaces it.
    wanted = [path for path in (Path(sys.base_prefix), ROOT) if path.is_relative_to("/root")]
    steps = [["mount", "--bind", "/root", "/mnt"], ["mount", "-t", "tmpfs", "tmpfs", "/root"]]
    for path in wanted:
        steps += [["mkdir", "-p", str(path)], ["mount", "--bind", f"/mnt/{path.relative_to('/root')}", str(path)]]
    script = " && ".join([*map(shlex.join, steps), 'exec "$@"'])
    user = ["setpriv", f"--reuid={USER}", f"--regid={USER}", f"--groups={SOCKET_GROUP}"]
    return [*beside(engine, home), "sh", "-c", script, "sh", *user]


def over_ssh(engine, home):
    """A client with `DOCKER_HOST=ssh://...`. It shares the engine's loopback, where sshd listens."""
    # ssh ignores HOME, so a wrapper names the files that stand in for the user's own.
    options = (
        f"-F none -i {engine.state}/shared/key -o UserKnownHostsFile={home}/hosts -o StrictHostKeyChecking=accept-new"
    )
    (home / "ssh").write_text(f'#!/bin/sh\nexec {shutil.which("ssh")} {options} "$@"\n')
    (home / "ssh").chmod(0o755)
    settings = [f"PATH={home}:{os.environ['PATH']}", "DOCKER_HOST=ssh://root@127.0.0.1:22"]
    return ["nsenter", f"--target={engine.pid}", "--net", "env", *settings]
