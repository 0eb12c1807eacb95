"""Deep Agents' `LocalShellBackend`."""

import math
import os

from answers import of_execute
from deepagents.backends import LocalShellBackend  # type: ignore[import-not-found]

from shellproof.guest.api import Adapter, Command, Launch, Result, calling_harness


class DeepAgents(Adapter):
    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        os.environ["ANTHROPIC_API_KEY"] = launch.model_key
        default = {"timeout": math.ceil(launch.default_timeout)} if launch.default_timeout else {}
        self.backend = LocalShellBackend(root_dir=launch.workdir, env=launch.env, **default)

    def run(self, command: Command) -> Result:
        with calling_harness():
            response = self.backend.execute(command.text, **command.timeout_argument("timeout"))
        return of_execute(vars(response))
