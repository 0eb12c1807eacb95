"""Deep Agents' `LocalShellBackend`."""

import os

from answers import of_execute
from deepagents.backends import LocalShellBackend  # type: ignore[import-not-found]

from shellproof.guest.api import Adapter, Command, Launch, Result, calling_harness


class DeepAgents(Adapter):
    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        os.environ["ANTHROPIC_API_KEY"] = launch.model_key
        self.backend = LocalShellBackend(root_dir=launch.workdir, env=launch.env)

    def run(self, command: Command) -> Result:
        with calling_harness():
            response = self.backend.execute(command.text, timeout=command.timeout)
        return of_execute(vars(response))
