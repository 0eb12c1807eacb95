"""Task runs with warm images: the time until the agent starts, and the proxy's delay on the first streamed event."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from bench.figures import SHELLPROOF, Figure, timed

ROUNDS, REQUESTS, FILES = 5, 40, 200

# Runs on the host and as the agent. A new connection and a 100 KB request each time; prints the median in ms.
CLIENT = f"""
import http.client, os, statistics, time
def first_event():
    start = time.perf_counter()
    connection = http.client.HTTPConnection(os.environ["API_URL"].removeprefix("http://"))
    connection.request("POST", "/v1/messages", b"x" * 100_000, {{"x-api-key": os.environ["API_KEY"]}})
    answer = connection.getresponse()
    assert answer.readline().startswith(b"data:")
    waited = time.perf_counter() - start
    answer.read()
    connection.close()
    return waited * 1000
print(statistics.median(first_event() for _ in range({REQUESTS})))
"""


class SlowStream(BaseHTTPRequestHandler):
    """The second event is late enough that a proxy which buffers would be over the limit."""

    disable_nagle_algorithm = True

    def log_message(self, format: str, *args: object) -> None:
        pass

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(b"data: 1\n\n")
        time.sleep(0.1)
        self.wfile.write(b"data: 2\n\n")


def seconds_until(argv: list[str | Path], *signs: str) -> list[float]:
    """From the command's launch to the first line that starts with each sign."""
    start, seen, said = time.perf_counter(), dict[str, float](), ""
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(argv, text=True, **streams) as process:  # type: ignore[call-overload]
        for line in process.stdout:
            said += line
            for sign in filter(line.startswith, signs):
                seen.setdefault(sign, time.perf_counter() - start)
    if process.returncode:
        sys.exit(f"{argv} ended with status {process.returncode}:\n{said[-2000:]}")
    return [seen[sign] for sign in signs]


def start_up(folder: Path) -> Iterator[Figure]:
    (folder / "repository").mkdir()
    for number in range(FILES):
        (folder / "repository" / f"module_{number}.py").write_text(f"VALUE = {number}\n" * 200)
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        timed(["git", "-C", folder / "repository", "-c", "user.name=b", "-c", "user.email=b@example.invalid", *command])
    (folder / "config.yaml").write_text("test_id: bench\nrepository: {url: repository}\nagent: {version: pinned}\n")
    (folder / "script.yaml").write_text("turns: [{say: Hello}]\n")
    options = ["--prompt", "Hi", "--web-port", "0", "--model-script", str(folder / "script.yaml")]
    # The banner comes once the workspace and the proxy are ready. The first round builds, and doesn't count.
    rounds = [
        seconds_until([SHELLPROOF, "task", "run", folder, *options], "Results", "Hello") for _ in range(1 + ROUNDS)
    ]
    ready, answered = (statistics.median(each) for each in zip(*rounds[1:], strict=True))
    yield Figure(f"launch to a ready container, repository of {FILES} files", ready, "s", 5)
    yield Figure("launch to Claude Code's first answer", answered, "s")


def first_event(folder: Path) -> Iterator[Figure]:
    with ThreadingHTTPServer(("127.0.0.1", 0), SlowStream) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_address[1]}"
        agent = {
            "format": 1,
            "api": {"target": url, "key": "API_KEY"},
            "headless": ["python3", "-"],
            "env": {"API_URL": "{url}", "API_KEY": "{key}"},
        }
        (folder / "task.yaml").write_text(json.dumps(agent))
        (folder / "config.yaml").write_text("test_id: bench\nnetwork: model-only\nagent: {type: .}\n")
        env = ["env", f"API_URL={url}", f"API_KEY=sk-{os.urandom(16).hex()}"]
        direct = float(timed([*env, sys.executable, "-c", CLIENT]).stdout)
        timed([*env, SHELLPROOF, "task", "run", folder, "--prompt", CLIENT, "--web-port", "0", "--out", folder / "out"])
        proxied = float((folder / "out" / "agent.log").read_text())
        server.shutdown()
    yield Figure("first streamed event, direct", direct, "ms")
    yield Figure("first streamed event, added by the tunnel and mitmproxy", proxied - direct, "ms", 50)


def measure() -> Iterator[Figure]:
    for part in (start_up, first_event):
        with tempfile.TemporaryDirectory() as folder:
            yield from part(Path(folder))
