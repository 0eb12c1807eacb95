"""Usage: python3 provider.py STATUS DIR COMMAND...

Serves a mock of the Messages API on a free loopback port, writes a task for it into DIR, and runs COMMAND.
The mock answers with one shell call. Once that call's result comes back, it answers only with STATUS (429 or 529).
"""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

status, folder, command = int(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]
usage = {"input_tokens": 1, "output_tokens": 1}
message = {"id": "m", "type": "message", "role": "assistant", "model": "mock", "content": [], "usage": usage}
call = {"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": {}}
EVENTS = [
    {"type": "message_start", "message": message},
    {"type": "content_block_start", "index": 0, "content_block": call},
    {
        "type": "content_block_delta",
        "index": 0,
        "delta": {"type": "input_json_delta", "partial_json": '{"command": "ls"}'},
    },
    {"type": "content_block_stop", "index": 0},
    {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": usage},
    {"type": "message_stop"},
]


class Mock(BaseHTTPRequestHandler):
    def do_POST(self):
        if b'"tool_use_id"' in self.rfile.read(int(self.headers["Content-Length"])):
            error = {"type": "rate_limit_error" if status == 429 else "overloaded_error", "message": "Try later."}
            self.answer(status, "application/json", json.dumps({"type": "error", "error": error}))
        else:
            self.answer(
                200, "text/event-stream", "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in EVENTS)
            )

    def answer(self, code, kind, text):
        self.send_response(code)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())


server = ThreadingHTTPServer(("127.0.0.1", 0), Mock)
threading.Thread(target=server.serve_forever, daemon=True).start()
folder.mkdir(parents=True, exist_ok=True)
(folder / "config.yaml").write_text(f"""\
test_id: provider-error
prompt: Write done.txt.
verify: {{command: test -f done.txt}}
agent: {{type: claude-code, version: pinned}}
network: model-only
proxy: {{target: "http://127.0.0.1:{server.server_port}"}}
environment:
  extra_env: {{CLAUDE_CODE_MAX_RETRIES: "1"}}
""")
sys.exit(subprocess.call(command))
