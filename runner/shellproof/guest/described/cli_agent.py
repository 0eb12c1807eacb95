"""An agent CLI that takes a model's address. The scripted model makes the calls."""

from shellproof.guest.agent import AgentAdapter
from shellproof.guest.described.tool import DescribedAdapter
from shellproof.guest.dialogue import FINAL_TURN, ToolReply
from shellproof.guest.scripted.turns import Json, ToolCall, Turn


class CliAgentAdapter(DescribedAdapter, AgentAdapter):
    def ask(self, tool: str, arguments: Json) -> tuple[ToolReply, str]:
        reply = self.call(tool, **arguments)
        return reply, reply.text

    def schema_of(self, tool: str) -> Json:
        # `self.dialogue.tools` needs no waiting, which parallel calls couldn't do.
        return self.dialogue.tools.get(tool, {})

    def final_turn(self) -> Turn:
        call = self.launch.settings.get("final_call")
        return Turn(calls=(ToolCall(call["name"], call.get("arguments", {})),)) if call else FINAL_TURN
