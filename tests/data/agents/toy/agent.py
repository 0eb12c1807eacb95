"""A tiny agent that speaks Chat Completions, and misbehaves in the way that its argument names."""

import json
import os
import subprocess
import sys
import urllib.request

fault = sys.argv[1]
parameters = {"properties": {"command": {"type": "string"}}, "required": ["command"]}
tools = [{"type": "function", "function": {"name": "run" if fault == "renamed" else "sh", "parameters": parameters}}]
messages = [{"role": "user", "content": "go"}]


def ask(**body):
    request = urllib.request.Request(os.environ["MODEL_URL"] + "/chat/completions", json.dumps(body).encode())
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return json.load(response)["choices"][0]["message"]


if fault == "garbled":
    ask(model="mock", turns=messages)
while "tool_calls" in (message := ask(model="mock", messages=messages, tools=tools)):
    ask(model="titles", messages=[{"role": "user", "content": "Name this conversation."}])
    (call,) = message["tool_calls"]
    if fault == "dies":
        sys.exit(5)
    if fault == "declines":
        sys.exit("\x1b[91mError: \x1b[0mnobody can approve this")
    command = json.loads(call["function"]["arguments"])["command"]
    output = subprocess.run(command, shell=True, capture_output=True, text=True).stdout
    result = {"role": "tool", "tool_call_id": call["id"], "content": output}
    messages += [message, {"role": "user", "content": "I lost it."} if fault == "forgets" else result]
