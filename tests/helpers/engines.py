"""A mock of the engine's HTTP API, for the kinds of engine that the test machine doesn't have."""

import contextlib
import json
import socketserver
import tempfile
import threading
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit

VERSION = {"ApiVersion": "1.44", "Version": "28.0.0", "Arch": "amd64", "Components": [{"Name": "Engine"}]}
PODMAN = {"Version": "5.4.2", "Components": [{"Name": "Podman Engine"}]}
INFO = {
    "Name": "elsewhere",
    "OSType": "linux",
    "OperatingSystem": "Debian",
    "NCPU": 4,
    "MemTotal": 8 << 30,
    "CgroupVersion": "2",
    "MemoryLimit": True,
    "PidsLimit": True,
}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        path = url.path.removeprefix("/v1.44")
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.asked[path] = dict(parse_qsl(url.query)), self.headers
        status = 200 if path in self.server.answers else 404
        body = json.dumps(self.server.answers.get(path, {"message": "the mock has no such thing"}))
        self.wfile.write(f"HTTP/1.0 {status} -\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())

    do_POST = do_GET


@contextlib.contextmanager
def mock_engine(monkeypatch, version=None, info=None, answers=None):
    """Points DOCKER_HOST at a mock. Yields the query and the headers of the last request for each path."""
    with tempfile.TemporaryDirectory() as folder, socketserver.UnixStreamServer(f"{folder}/s", _Handler) as server:
        server.asked = {}
        server.answers = {
            "/version": VERSION | (version or {}),
            "/info": INFO | (info or {}),
            "/containers/json": [],
            "/images/json": [],
            "/networks": [],
            "/build": {"stream": "done"},
        } | (answers or {})
        monkeypatch.setenv("DOCKER_HOST", f"unix://{folder}/s")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.asked
        finally:
            server.shutdown()
