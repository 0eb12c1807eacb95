"""A shipped agent, through the proxy, against a model server that isn't ours: llama.cpp on the loopback.

It needs `llama-server` on the PATH, and the path of a small instruct model in SHELLPROOF_GGUF.
"""

import contextlib
import os
import shutil
import subprocess

import pytest
import yaml

from helpers.lab import eventually
from helpers.tasks import closed_port, record_in, text_in
from shellproof.guest.proxy.usage import read_events
from shellproof.tasks.traffic.flows import read_exchanges
from shellproof.tasks.traffic.reader import read_transcript

pytestmark = [
    pytest.mark.heavy,
    pytest.mark.skipif(
        not (shutil.which("llama-server") and os.environ.get("SHELLPROOF_GGUF")),
        reason="needs llama-server, and a model in SHELLPROOF_GGUF",
    ),
]


@contextlib.contextmanager
def llama_server(log, context):
    port = closed_port()
    argv = ["llama-server", "--model", os.environ["SHELLPROOF_GGUF"], "--host", "127.0.0.1", "--port", str(port)]
    argv += ["--jinja", "--ctx-size", str(context), "--parallel", "1", "--n-predict", "40", "--threads", "1"]
    with log.open("wb") as file, subprocess.Popen(argv, stdout=file, stderr=file) as server:
        try:
            eventually(lambda: "listening on" in text_in(log) or server.poll() is not None, 300)
            assert server.poll() is None, text_in(log)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def run_pi(cli, tmp_path, context):
    with llama_server(tmp_path / "server.log", context) as url:
        task = {
            "test_id": "local",
            "network": "model-only",
            "agent": {"type": "pi", "version": "pinned", "model": "local"},
            "proxy": {"target": url, "web_port": 0},
            "prices": {"local": {"input": 0, "output": 0}},
        }
        (tmp_path / "config.yaml").write_text(yaml.safe_dump(task))
        prompt = ("--prompt", "What is a shell? Answer in one sentence.")
        done = cli("task", "run", ".", *prompt, "--time-limit", 280, "--out", "out", env={"OPENAI_API_KEY": "none"})
    return done, record_in(tmp_path / "out")


def test_real_streaming_and_usage(cli, warm, tmp_path):
    done, record = run_pi(cli, tmp_path, 8192)
    assert (record["traffic"]["failed"], record["outcome"], record["cost"]) == (0, "exited", 0), done.stdout
    turn, exchange = read_transcript(tmp_path / "out/cc.flow")[0], next(read_exchanges(tmp_path / "out/cc.flow"))
    events = list(read_events(exchange.answer))
    assert len(events) > 5 and turn.text.strip() and turn.text.strip() in text_in(tmp_path / "out/agent.log")
    # The server's own timings count the tokens a second time.
    assert turn.tokens.output == events[-1]["timings"]["predicted_n"]
    assert turn.tokens.input == events[-1]["timings"]["prompt_n"] + events[-1]["timings"]["cache_n"]


def test_a_real_error(cli, warm, tmp_path):
    done, record = run_pi(cli, tmp_path, 256)
    assert done.returncode == 1 and record["traffic"]["failed"] == record["traffic"]["requests"] > 0
    assert "context size" in record["traffic"]["last_failure"] and record["cost"] is None
