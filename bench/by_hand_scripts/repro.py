"""repro.py PORT: has Pydantic's Shell start a server in a session of its own, and stop it. Prints what Shell says."""

import re
import socket
import sys
import time
from typing import Any

from pydantic_ai import Agent, capabilities, messages  # type: ignore[import-not-found]
from pydantic_ai.models.function import FunctionModel  # type: ignore[import-not-found]
from pydantic_ai_harness.shell import Shell  # type: ignore[import-not-found]

PORT = int(sys.argv[1])


def wait_for_the_port() -> None:
    for _ in range(600):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", PORT)) == 0:
                return
        time.sleep(0.05)
    sys.exit("the server never listened")


def model(history: list[Any], info: Any) -> Any:
    answers = [part.content for message in history for part in message.parts if part.part_kind == "tool-return"]
    if not answers:
        part = messages.ToolCallPart("start_command", {"command": f"setsid -w python3 -m http.server {PORT}; true"})
    elif len(answers) == 1:
        wait_for_the_port()
        part = messages.ToolCallPart("stop_command", {"command_id": re.findall(r"ID: (\w+)", answers[0])[0]})
    else:
        part = messages.TextPart(answers[-1])
    return messages.ModelResponse(parts=[part])


print(Agent(FunctionModel(model), capabilities=[capabilities.LocalWorkspace("."), Shell()]).run_sync("go").output)
