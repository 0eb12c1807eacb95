"""A conversation as the script sees it, whatever the wire format."""

import json
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Json
    id: str = field(default_factory=lambda: f"call_{secrets.token_hex(8)}")


@dataclass(frozen=True)
class ToolResult:
    # Empty where the agent doesn't repeat the call's id.
    call_id: str
    text: str
    # Only Anthropic's and Gemini's formats can mark a result so.
    is_error: bool = False


ResultsAndRemarks = tuple[tuple[ToolResult, ...], tuple[str, ...]]


@dataclass(frozen=True)
class Request:
    wire: str
    model: str
    streamed: bool
    # The JSON Schema of each offered tool's arguments, by the tool's name.
    tools: dict[str, Json]
    # What the agent has added since the model last spoke: tool results, and any other text.
    results: tuple[ToolResult, ...]
    remarks: tuple[str, ...]
    body: Json = field(repr=False)
    # The tool results of the whole conversation. After a cancel, some agents add words in the model's name.
    all_results: tuple[ToolResult, ...] = field(default=(), repr=False)


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 1
    output_tokens: int = 1

    @property
    def total(self) -> int:
        return self.input_tokens + self.output_tokens


@dataclass(frozen=True)
class Turn:
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    usage: Usage = Usage()


# It runs on the request's own thread, and may block for as long as the agent will wait.
Script = Callable[[Request], Turn]


def text_of(content: object) -> str:
    """A message's content, which is a string or a list of parts. A part that isn't text is kept as its JSON."""
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list):
        return "\n".join(map(text_of, content))
    if isinstance(content, dict) and isinstance(content.get("text"), str):
        return str(content["text"])
    return json.dumps(content, ensure_ascii=False)


def since_model_spoke(messages: list[Json], is_model: Callable[[Json], bool]) -> list[Json]:
    last = max((index for index, message in enumerate(messages) if is_model(message)), default=-1)
    return messages[last + 1 :]


def event(data: Json, name: str | None = None) -> str:
    """One server-sent event."""
    return (f"event: {name}\n" if name else "") + f"data: {json.dumps(data)}\n\n"
