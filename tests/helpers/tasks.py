"""A stand-in agent that runs its prompt with bash, a mock API on loopback, and ways to watch a run."""

import contextlib
import gzip
import json
import os
import socket
import stat
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import yaml

from helpers.lab import ROOT
from shellproof.sandbox.engine.ownership import OWNER_LABEL, lab_containers
from shellproof.sandbox.images.chain import ensure_image
from shellproof.tasks.run.proxy_image import mitmproxy_recipe

EXAMPLE = ROOT / "fixtures" / "tasks" / "slugify"
CANARY = "sk-canary-7f3a9c1e5b2d4086"
KEYED = {"STANDIN_KEY": CANARY}
SHELLPROOF = [sys.executable, "-m", "shellproof"]

# `ask PATH [TEXT]` posts to the API as an agent would, and prints the answer as it comes.
ASK = """\
#!/usr/bin/env python3
import http.client, json, os, sys, urllib.parse
place, key = urllib.parse.urlsplit(os.environ["API_URL"]), os.environ["API_KEY"]
connection = http.client.HTTPConnection(place.netloc)
body = {"model": "m", "messages": [{"role": "user", "content": " ".join(sys.argv[2:])}]}
connection.request("POST", place.path + sys.argv[1], json.dumps(body), {"x-api-key": key, "x-echo": key})
answer = connection.getresponse()
print(answer.status, answer.getheader("x-seen"), flush=True)
while piece := answer.read1():
    os.write(1, piece)
print()
"""
STAND_IN = {
    "format": 1,
    "headless": ["bash", "-c", "{prompt}"],
    "interactive": ["echo", "the stand-in starts"],
    "settings": "~/.standin",
    "plans": ["~/.standin/plans", "notes"],
}
WITH_API = {
    "api": {"target": "http://127.0.0.1:1", "key": "STANDIN_KEY"},
    "env": {"API_URL": "{url}", "API_KEY": "{key}"},
    "files": {"~/.local/bin/ask": ASK},
}


def write_task(folder, target=None, agent_file=None, **keys):
    """A task for the stand-in. With a target it goes through the proxy, and without one it has no model."""
    (folder / "standin").mkdir(parents=True, exist_ok=True)
    declared = STAND_IN | (WITH_API if target else {}) | (agent_file or {})
    (folder / "standin" / "task.yaml").write_text(yaml.safe_dump(declared))
    proxy = {"web_port": 0, "listen_port": 0} | ({"target": target} if target else {}) | keys.pop("proxy", {})
    task = {"test_id": "t", "network": "model-only", "agent": {"type": "./standin"}, "proxy": proxy} | keys
    (folder / "config.yaml").write_text(yaml.safe_dump({key: value for key, value in task.items() if value}))
    return folder / "config.yaml"


def git(folder, *arguments):
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    argv = ["git", "-c", "user.name=t", "-c", "user.email=t@example.invalid", *map(str, arguments)]
    return subprocess.run(argv, cwd=folder, env=env, check=True, capture_output=True, text=True).stdout.strip()


def write_files(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def commit(folder, files):
    write_files(folder, files)
    git(folder, "init", "-q", "-b", "main")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Change")
    return git(folder, "rev-parse", "HEAD")


def tree_of(folder):
    """What git tracks of a folder: content, links and the executable bit."""
    return {
        str(path.relative_to(folder)): (
            os.readlink(path) if path.is_symlink() else (path.read_bytes(), bool(path.stat().st_mode & stat.S_IXUSR))
        )
        for path in folder.rglob("*")
        if ".git" not in path.relative_to(folder).parts and (path.is_symlink() or path.is_file())
    }


def record_in(folder):
    return json.loads((folder / "run.json").read_text())


def text_in(path):
    return path.read_text(errors="replace") if path.exists() else ""


def closed_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def containers_of(engine, pid):
    return [each for each in lab_containers(engine) if each["Labels"].get(OWNER_LABEL, "::").split(":")[1] == str(pid)]


@contextlib.contextmanager
def running(folder, *arguments, env=None, **streams):
    """`task run` in the background, with its results in `out` and its console in `console`."""
    with (folder / "console").open("wb") as console:
        streams = streams or {"stdin": subprocess.DEVNULL, "stdout": console, "stderr": console}
        argv = [*SHELLPROOF, "task", "run", *map(str, arguments), "--out", "out"]
        process = subprocess.Popen(argv, cwd=folder, env=os.environ | (env or {}), **streams)
        try:
            yield process
        finally:
            process.kill()
            process.wait()


def mitmdump(engine, flow_file):
    """What mitmproxy's own tool prints for a flow file."""
    from shellproof.sandbox.engine.ownership import container_labels

    labels = [f"--label={name}={value}" for name, value in container_labels().items()]
    image = ensure_image(engine, mitmproxy_recipe(), print)
    command = "cat >/tmp/flows && /opt/harness/bin/mitmdump --no-server --flow-detail 4 --rfile /tmp/flows"
    argv = ["docker", "run", "--rm", "-i", "--network=none", *labels, image, "sh", "-c", command]
    return subprocess.run(argv, input=Path(flow_file).read_bytes(), capture_output=True, check=True).stdout.decode()


class MockApi(ThreadingHTTPServer):
    """The path says how to answer. Held answers go on once `release` is set."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.seen = {}
        self.release = threading.Event()
        self.tls = None

    def get_request(self):
        connection, address = super().get_request()
        return self.tls.wrap_socket(connection, server_side=True) if self.tls else connection, address


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *arguments):
        pass

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.server.seen[self.path] = self.headers
        key = self.headers["x-api-key"]
        self.close_connection = True
        if self.path.endswith("/silent"):
            self.server.release.wait()
        if self.path.endswith(("/silent", "/drop")):
            return
        if self.path.endswith("/kept"):
            self.close_connection = False
            port = str(self.client_address[1])
            self.wfile.write(f"HTTP/1.1 200 OK\r\nContent-Length: {len(port)}\r\n\r\n{port}".encode())
            return
        if self.path.endswith("/zipped"):
            self.send_response(200)
            self.send_header("Content-Encoding", "gzip")
            self.end_headers()
            self.wfile.write(gzip.compress(f"zipped {key}.".encode()))
            return
        self.send_response(401 if self.path.endswith("/refuse") else 200)
        for name, value in (("Content-Type", "text/event-stream"), ("Transfer-Encoding", "chunked"), ("x-seen", key)):
            self.send_header(name, value)
        self.send_header("Connection", "close")
        self.end_headers()
        if self.path.endswith("/refuse"):
            pieces = [f"wrong key {key[:9]}", f"{key[9:]}."]
        else:
            pieces = [
                'data: {"first-event": 1, "message": {"usage": {"input_tokens": 70, "output_tokens": 1}}}\n\n',
                'data: {"last-event": 1, "usage": {"output_tokens": 5}}\n\n',
            ]
        with contextlib.suppress(OSError):
            for piece in [*pieces, ""]:
                self.wfile.write(f"{len(piece):x}\r\n{piece}\r\n".encode())
                if self.path.endswith("/held"):
                    self.server.release.wait()
