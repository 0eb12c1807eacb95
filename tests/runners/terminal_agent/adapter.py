import json
from pathlib import Path

from shellproof.guest.agent import AgentAdapter
from shellproof.guest.api import Result


class TerminalAgent(AgentAdapter):
    def launch_arguments(self):
        return [str(Path(__file__).with_name("agent.py")), self.launch.mode or "none"]

    def execute(self, command):
        reply = self.call("sh", command=command.text)
        code, output = json.loads(reply.text)
        return Result("exited", reply.text, output, code)
