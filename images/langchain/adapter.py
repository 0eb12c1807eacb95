"""LangChain's `ShellToolMiddleware`, inside one run of a real agent whose model is scripted."""

import os
import queue
import threading
from typing import Any

from answers import of_tool_message
from langchain.agents import create_agent, middleware  # type: ignore[import-not-found]
from langchain_core import language_models, messages, outputs  # type: ignore[import-not-found]

from shellproof.guest.api import Adapter, Command, HarnessCrashed, Launch, Result

# Each command takes two steps of the agent's graph.
MOST_STEPS = 1_000_000


class ScriptedModel(language_models.BaseChatModel):  # type: ignore[misc]
    """Hands each message that it gets to `heard`, and answers with the next of `script`."""

    heard: Any
    script: Any

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, *_tools: Any, **_options: Any) -> "ScriptedModel":
        return self

    def _generate(self, history: list[Any], *_more: Any, **_options: Any) -> Any:
        self.heard.put(history[-1])
        return outputs.ChatResult(generations=[outputs.ChatGeneration(message=self.script.get())])


class LangChain(Adapter):
    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        os.environ["OPENAI_API_KEY"] = launch.model_key
        self.model = ScriptedModel(heard=queue.SimpleQueue(), script=queue.SimpleQueue())
        self.policy = middleware.HostExecutionPolicy(termination_timeout=launch.settings["termination_timeout"])
        self.default_timeout = launch.default_timeout or self.policy.command_timeout
        shell = middleware.ShellToolMiddleware(launch.workdir, execution_policy=self.policy, env=launch.env)
        self.agent = create_agent(self.model, middleware=[shell])
        self.agent_run = threading.Thread(target=self.converse, daemon=True)
        self.agent_run.start()
        self.next_message()

    def run(self, command: Command) -> Result:
        # The tool takes no timeout; it reads the policy's for each command.
        self.policy.command_timeout = self.default_timeout if command.use_default_timeout else command.timeout
        call = {"name": "shell", "args": {"command": command.text}, "id": command.id}
        self.model.script.put(messages.AIMessage("", tool_calls=[call]))
        reply = self.next_message()
        return of_tool_message({name: getattr(reply, name, None) for name in ("content", "status", "artifact")})

    def close(self) -> None:
        self.model.script.put(messages.AIMessage("Done."))
        self.agent_run.join()

    def converse(self) -> None:
        try:
            self.agent.invoke({"messages": [messages.HumanMessage("Go.")]}, {"recursion_limit": MOST_STEPS})
            self.model.heard.put(HarnessCrashed("the agent's run ended"))
        except Exception as error:
            self.model.heard.put(HarnessCrashed(f"{type(error).__name__}: {error}"))

    def next_message(self) -> Any:
        if isinstance(message := self.model.heard.get(), HarnessCrashed):
            raise message
        return message
