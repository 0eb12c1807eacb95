"""mini-swe-agent's `LocalEnvironment`."""

import math
import os
import subprocess
from typing import Any

from answers import of_execute, of_raised_timeout, of_submission
from minisweagent.environments import local  # type: ignore[import-not-found]

from shellproof.guest.api import Adapter, Command, Launch, Result, calling_harness

# In version 1 the agent looks for a submission, and the environment raises nothing.
SUBMITTED: tuple[Any, ...] = (local.Submitted,) if hasattr(local, "Submitted") else ()


class MiniSweAgent(Adapter):
    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        # The agent loads its keys from a .env file into its own environment.
        os.environ["OPENAI_API_KEY"] = launch.model_key
        default = {"timeout": math.ceil(launch.default_timeout)} if launch.default_timeout else {}
        self.environment = local.LocalEnvironment(cwd=launch.workdir, **default)

    def run(self, command: Command) -> Result:
        action = command.text if self.launch.settings["action"] == "text" else {"command": command.text}
        with calling_harness():
            try:
                answer = self.environment.execute(action, **command.timeout_argument("timeout"))
            except subprocess.TimeoutExpired as error:
                # Version 1 leaves this to its agent, which tells the model the output so far.
                return of_raised_timeout(error)
            except SUBMITTED as submitted:
                return of_submission(submitted.messages[0])
        return of_execute(answer)
