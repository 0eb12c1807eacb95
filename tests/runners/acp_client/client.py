"""A toy ACP client. It finds its agent through a variable and a configuration file, and takes the prompt from stdin."""

import json
import os
import subprocess
import sys
from pathlib import Path

config = json.loads((Path.home() / os.environ["TOY_CONFIG"]).read_text())
assert config["terminal"] is True
prompt = sys.stdin.read()
agent = subprocess.Popen([config["agent"]], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), file=agent.stdin, flush=True)


def call(method, **params):
    send(id=method, method=method, params=params)
    for message in map(json.loads, agent.stdout):
        asked = message.get("params")
        match message.get("method"):
            case None:
                return message["result"]
            case refused if refused == config.get("refuses"):
                send(id=message["id"], error={"code": -32000, "message": "Not allowed here"})
                continue
            case "terminal/create":
                done = subprocess.run([asked["command"], *asked["args"]], cwd=asked["cwd"], capture_output=True)
                result = {"terminalId": "only"}
            case "terminal/wait_for_exit":
                result = {"exitCode": done.returncode}
            case "terminal/output":
                result = {"output": (done.stdout + done.stderr).decode(), "truncated": False}
            case _:
                result = {}
        send(id=message["id"], result=result)
    sys.exit("the agent hung up")


call("initialize", **config.get("offer", {"protocolVersion": 1, "clientCapabilities": {"terminal": True}}))
session = call("session/new", cwd=os.getcwd(), mcpServers=[])
call("session/prompt", prompt=[{"type": "text", "text": prompt}], **session)
