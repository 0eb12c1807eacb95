"""One agent run, whose model makes the tool calls that it is handed and passes back what the tools answer."""

import asyncio
import json
from collections.abc import AsyncIterator
from typing import Any

from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart  # type: ignore[import-not-found]
from pydantic_ai.models.function import DeltaToolCall, FunctionModel  # type: ignore[import-not-found]
from pydantic_ai.usage import UsageLimits  # type: ignore[import-not-found]

from shellproof.guest.api import UnknownResult, calling_harness

Call = tuple[str, dict[str, Any]]


class Conversation:
    """Lives on the event loop. A sticky directory, and in older versions the jobs, last as long as the run."""

    def __init__(self, agent: Any, **run_options: Any) -> None:
        self.turn = asyncio.Lock()
        self._calls: asyncio.Queue[Call | None] = asyncio.Queue()
        self._answer: asyncio.Future[Any] | None = None
        self.ready = asyncio.Event()
        model = FunctionModel(self._respond, stream_function=self._stream)
        unlimited = UsageLimits(request_limit=None)
        self.run = asyncio.create_task(agent.run("go", model=model, usage_limits=unlimited, **run_options))
        self.run.add_done_callback(lambda _: self.ready.set())

    async def call(self, tool: str, arguments: dict[str, Any]) -> Any:
        """The message part that answers the call, or None when the run was cancelled first."""
        async with self.turn:
            answer = self._answer = asyncio.get_running_loop().create_future()
            self._calls.put_nowait((tool, arguments))
            await asyncio.wait([answer, self.run], return_when=asyncio.FIRST_COMPLETED)
            if answer.done():
                return answer.result()
            if self.run.cancelled():
                return None
            with calling_harness():
                ended = self.run.result()
            raise UnknownResult(ended, "the run ended without answering the tool call")

    async def end(self) -> None:
        if self.run.done():
            return
        if self.turn.locked():
            self.run.cancel()
        self._calls.put_nowait(None)
        await asyncio.wait([self.run])
        if not self.run.cancelled():
            with calling_harness():
                self.run.result()

    async def _next_call(self, messages: list[Any]) -> Call | None:
        self.ready.set()
        # Not only in the last message: the framework may add messages of its own after a tool's answer.
        for message in reversed(messages):
            if message.kind == "response":
                break
            for part in message.parts:
                if part.part_kind in ("tool-return", "retry-prompt") and self._answer and not self._answer.done():
                    self._answer.set_result(part)
        return await self._calls.get()

    async def _respond(self, messages: list[Any], _info: Any) -> Any:
        call = await self._next_call(messages)
        return ModelResponse(parts=[ToolCallPart(*call) if call else TextPart("done")])

    async def _stream(self, messages: list[Any], _info: Any) -> AsyncIterator[Any]:
        """A run with an event handler asks its model for a stream."""
        call = await self._next_call(messages)
        yield {0: DeltaToolCall(name=call[0], json_args=json.dumps(call[1]))} if call else "done"
