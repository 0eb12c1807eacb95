"""Pydantic AI Harness's `Shell`, inside a real agent whose model is scripted."""

import asyncio
import os
import shlex
import threading
from collections.abc import AsyncIterable, Callable, Coroutine
from typing import Any, TypeVar

import answers
from conversation import Conversation
from pydantic_ai import Agent, capabilities  # type: ignore[import-not-found]
from pydantic_ai_harness import shell  # type: ignore[import-not-found]

from shellproof.guest.api import Adapter, Command, Launch, Live, Result, UnknownResult, await_call

T = TypeVar("T")

# A refusal goes back to the model as a retry, and by default the second in a row ends the run.
RETRIES = 1_000_000


def build_agent(launch: Launch) -> Any:
    # The list of denied commands (rm, dd, ...) is policy, and would keep fixtures from running.
    options: dict[str, Any] = {"denied_commands": [], "persist_cwd": launch.cwd == "sticky", "env": launch.env}
    if launch.default_timeout:
        options["default_timeout"] = launch.default_timeout
    if uses_events(launch):
        options["tools"] = shell.SHELL_TOOL_NAMES
    if launch.settings["directory"] == "workspace":
        parts = [capabilities.LocalWorkspace(launch.workdir), shell.Shell(**options)]
    else:
        parts = [shell.Shell(**options, **{launch.settings["directory"]: launch.workdir})]
    return Agent(capabilities=parts, retries=RETRIES)


def uses_events(launch: Launch) -> bool:
    return launch.live and launch.capabilities["live"] != "none"


class Pydantic(Adapter):
    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        os.environ["OPENAI_API_KEY"] = launch.model_key
        # The local sandbox has a network, and the framework would use it to look for updates.
        os.environ |= {"PYDANTIC_AI_NO_BANNER": "1", "PYDANTIC_AI_NO_VERSION_CHECK": "1"}
        self.agent = build_agent(launch)
        self.conversations: list[Conversation] = []
        # The run that a command is under way in, or that a job was started in.
        self.owners: dict[str, Conversation] = {}
        # The `shell` tool has no check or stop. Its answer names a status file to read and a command to run instead.
        self.stop_commands: dict[str, str] = {}
        self.watchers: dict[Conversation, Live] = {}
        self.loop = asyncio.new_event_loop()
        threading.Thread(target=self.loop.run_forever, daemon=True).start()
        self.on_loop(self.open())

    def run(self, command: Command) -> Result:
        if uses_events(self.launch):
            wait = {} if command.use_default_timeout else {"timeout": min(command.timeout, shell.MAX_FOREGROUND_WAIT)}
            result = self.use("shell", {"command": command.text, **wait}, answers.of_shell, command)
            if result.job:
                self.stop_commands[result.job] = answers.handles_of(result.raw)["stop"]
            return result
        arguments = {"command": command.text, **command.timeout_argument("timeout_seconds")}
        return self.use("run_command", arguments, answers.of_run, command)

    def start(self, command: Command) -> Result:
        return self.use("start_command", {"command": command.text}, answers.of_start, command)

    def poll(self, job: str) -> Result:
        if job in self.stop_commands:
            return self.use("shell", {"command": f"cat {shlex.quote(job)}"}, answers.of_status_file, job)
        return self.use("check_command", {"command_id": job}, lambda text: answers.of_job(text, job), job)

    def stop(self, job: str) -> Result:
        if job in self.stop_commands:
            return self.use("shell", {"command": self.stop_commands[job]}, answers.of_kill, job)
        return self.use("stop_command", {"command_id": job}, lambda text: answers.of_job(text, job), job)

    def cancel(self, command_id: str) -> None:
        self.loop.call_soon_threadsafe(await_call(self.owners, command_id).run.cancel)

    def close(self) -> None:
        for conversation in self.conversations:
            self.on_loop(conversation.end())

    def on_loop(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self.loop).result()

    def use(self, tool: str, arguments: dict[str, Any], read: Callable[[str], Result], about: Command | str) -> Result:
        conversation, part = self.on_loop(self.call(tool, arguments, about))
        if part is None:
            return Result("stopped", "asyncio.CancelledError")
        if not isinstance(part.content, str):
            raise UnknownResult(part.content)
        if part.part_kind == "retry-prompt" or getattr(part, "outcome", "success") != "success":
            return answers.of_failure(part.content)
        result = read(part.content)
        if result.job:
            self.owners[result.job] = conversation
        return result

    async def call(self, tool: str, arguments: dict[str, Any], about: Command | str) -> tuple[Conversation, Any]:
        if isinstance(about, Command):
            conversation = self.owners[about.id] = self.idle_conversation()
        elif (conversation := self.owners[about]).run.done() or conversation.turn.locked():
            # Jobs belong to the workspace, so another run can reach one whose own run is over or busy.
            conversation = self.idle_conversation()
        self.watchers[conversation] = about.live if isinstance(about, Command) else Live()
        return conversation, await conversation.call(tool, arguments)

    async def open(self) -> None:
        conversation = self.idle_conversation()
        await conversation.ready.wait()
        if conversation.run.done():
            conversation.run.result()

    def idle_conversation(self) -> Conversation:
        """The oldest run that is free. A second command at once, or one after a cancel, gets a new run of the agent."""
        for conversation in self.conversations:
            if not conversation.run.done() and not conversation.turn.locked():
                return conversation

        async def on_events(_context: Any, events: AsyncIterable[Any]) -> None:
            async for event in events:
                self.forward(event, self.watchers.get(fresh, Live()))

        fresh = Conversation(self.agent, event_stream_handler=on_events if uses_events(self.launch) else None)
        self.conversations.append(fresh)
        return fresh

    def forward(self, event: Any, live: Live) -> None:
        if isinstance(event, shell.CommandStartedEvent):
            # The event has no directory: this tool always starts in the one that it was given.
            live.start(event.command, self.launch.workdir)
        elif isinstance(event, shell.CommandOutputEvent):
            live.output("merged", event.text)
        # Without an exit code the event only says that the tool stopped waiting.
        elif isinstance(event, shell.CommandFinishedEvent) and event.exit_code is not None:
            live.end(event.exit_code, killed=event.exit_code < 0)
