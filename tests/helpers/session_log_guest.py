"""Runs inside an agent's image: has a scripted model make some calls, and writes the home folder to stdout as a tar."""

import json
import os
import subprocess
import sys
import tarfile
import threading
import time

from shellproof.guest.adapter_parts.adapter_class import load_adapter_class
from shellproof.guest.agent import AgentAdapter
from shellproof.guest.api import Command, Launch
from shellproof.guest.scripted.server import ModelServer
from shellproof.guest.scripted.turns import ToolCall, Turn

plan = json.loads(sys.argv[1])
turns = iter(plan["turns"])


def script(request):
    if plan["settings"]["shell_tool"] not in request.tools:
        return Turn("Done.")
    calls = next(turns, [])
    return Turn("" if calls else "Done.", tuple(ToolCall(name, arguments) for name, arguments in calls))


class Agent(AgentAdapter):
    def __init__(self, launch):
        self.launch = launch
        model = ModelServer(script)
        model.start()
        self._start_agent(model.url).wait(100)


def cancel_a_command(launch):
    """The user of the terminal interface presses the key that cancels, while a command runs."""
    adapter = load_adapter_class("/lab/adapter")(launch)
    adapter.run(Command("first", "echo one", timeout=60))
    running = threading.Thread(target=adapter.run, args=(Command("slow", "touch started; sleep 50", timeout=60),))
    running.start()
    while not os.path.exists("started"):
        time.sleep(0.1)
    time.sleep(1)
    adapter.cancel("slow")
    running.join()
    adapter.close()


archive = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)
os.makedirs("/sandbox/work/sub")
os.chdir("/sandbox/work")
harness = ("/sandbox/work", "/opt/harness", plan["version"], None, plan["settings"], {"tui": plan["tui"]})
launch = Launch(*harness, "isolated", None, False, False, "dummy", lambda name, text: None)
(cancel_a_command if plan["tui"] else Agent)(launch)
subprocess.run(["bash", "-c", plan["afterwards"]], stdin=subprocess.DEVNULL, timeout=60)
with archive, tarfile.open(fileobj=archive, mode="w|") as tar:
    tar.add(
        "/sandbox/home", ".", filter=lambda member: member if member.size < 1 << 21 and not member.issym() else None
    )
