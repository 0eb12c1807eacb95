"""A tiny agent with a terminal interface. It speaks Chat Completions, and has the fault that its argument names."""

import contextlib
import json
import os
import select
import signal
import subprocess
import sys
import tty
import urllib.request

fault = sys.argv[1]
tools = [{"type": "function", "function": {"name": "sh", "parameters": {"properties": {"command": {}}}}}]
messages = [{"role": "user", "content": "go"}]
running = []


def show(text):
    with contextlib.suppress(OSError):
        os.write(1, text.encode())


def kill_commands():
    for process in running if fault not in ("leaks", "shares-its-group") else ():
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def ask():
    body = json.dumps({"model": "mock", "messages": messages, "tools": tools}).encode()
    with urllib.request.urlopen(os.environ["MODEL_URL"] + "/chat/completions", body) as response:
        messages.append(json.load(response)["choices"][0]["message"])
    return messages[-1]


def run(calls):
    """Returns each call's result, or None after Escape."""
    if fault == "asks-first":
        show("May I run this?\n> 1. Yes\n  2. No\n")
        os.read(0, 1)
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "shell": True}
    commands = [json.loads(call["function"]["arguments"])["command"] for call in calls]
    running[:] = [subprocess.Popen(each, start_new_session=fault != "shares-its-group", **options) for each in commands]
    outputs = {process.stdout: "" for process in running}
    while pipes := [pipe for pipe in outputs if not pipe.closed]:
        for ready in select.select([0, *pipes], [], [])[0]:
            if ready == 0:
                if os.read(0, 1) == b"\x1b" and fault != "ignores-escape":
                    kill_commands()
                    return None
            elif text := os.read(ready.fileno(), 4096).decode():
                outputs[ready] += text
                show(f"\x1b[32m{text}\x1b[0m")
            else:
                ready.close()
    return [json.dumps([process.wait(), outputs[process.stdout]]) for process in running]


def take_turn():
    while calls := ask().get("tool_calls"):
        results = run(calls)
        for call, result in zip(calls, results or ["cancelled"] * len(calls), strict=True):
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
        if results is None:
            # As some agents do, it puts words between the results and the next prompt.
            messages.append({"role": "assistant", "content": "Interrupted."})
            break
    show(messages[-1]["content"] + "\n")


def read_line():
    show("> ")
    line = ""
    while (key := os.read(0, 1).decode()) not in "\r\n":
        line = "" if key == "\x15" else line + key
        show(key)
    show("\n")
    return line


signal.signal(signal.SIGHUP, lambda *_: sys.exit(1))
tty.setcbreak(0)
try:
    # It starts only when the terminal has said where the cursor is, and the user trusts the folder.
    show("\x1b[6n")
    while os.read(0, 1) != b"R":
        pass
    show("Trust this folder?")
    assert os.read(0, 1) == b"y"
    show("\r\x1b[K")
    take_turn()
    while (prompt := read_line()) != "/quit":
        messages.append({"role": "user", "content": prompt})
        take_turn()
    show("\x1b[2JBye.")
finally:
    kill_commands()
