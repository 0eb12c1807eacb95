"""The OpenHands SDK's `TerminalExecutor`, on a pseudo-terminal of its own or on tmux."""

import math
import os
import time

from answers import of_observation

from shellproof.guest.api import Adapter, Command, Launch, Result, calling_harness

# How long the tool may wait for a prompt. Without a timeout it waits for 30 s of silence.
LOOK_SECONDS = 0.2
STOP_SECONDS = 10
PROMPT_END = "###PS1END###"
PROMPT_SECONDS = 5


class OpenHands(Adapter):
    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        # Without the first, the import tries to download a price list. The second keeps a user's own tmux apart.
        os.environ |= {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "TMUX_TMPDIR": os.environ["TMPDIR"]}
        os.environ["LLM_API_KEY"] = launch.model_key
        from openhands.tools.terminal import TerminalAction, TerminalExecutor  # type: ignore[import-not-found]

        self.action = TerminalAction
        default = {"no_change_timeout_seconds": math.ceil(launch.default_timeout)} if launch.default_timeout else {}
        self.executor = TerminalExecutor(launch.workdir, terminal_type=launch.settings["terminal_type"], **default)
        # A slow bash shows several prompts at its start.
        self.await_prompt(quiet=0.3)
        if launch.settings["terminal_type"] == "tmux":
            # The first call opens a pane, which shouldn't come out of a fixture's timeout.
            self.act("warm-up", command="true")

    def run(self, command: Command) -> Result:
        return self.act(command.id, command=command.text, **command.timeout_argument("timeout"))

    def poll(self, job: str) -> Result:
        return self.act(job, command="", is_input=True, timeout=LOOK_SECONDS)

    def stop(self, job: str) -> Result:
        return self.act(job, command="C-c", is_input=True, timeout=STOP_SECONDS)

    def cancel(self, command_id: str) -> None:
        interrupt = self.executor.interrupt
        with calling_harness():
            interrupt()

    def close(self) -> None:
        with calling_harness():
            self.executor.close()

    def act(self, job: str, **fields: object) -> Result:
        action = self.action(**fields)
        with calling_harness():
            observation = self.executor(action)
        result = of_observation(observation.model_dump(mode="json"), job)
        if result.outcome in ("exited", "stopped"):
            self.await_prompt()
        return result

    def await_prompt(self, quiet: float = 0) -> None:
        """Stands in for the time that a model takes between calls.

        After each command the terminal asks bash for a new prompt. A command sent before that prompt has come would
        take it for its own end, and verdicts would be a matter of chance.
        """
        if self.launch.settings["terminal_type"] != "subprocess":
            return
        read_screen, deadline = self.executor.session.terminal.read_screen, time.monotonic() + PROMPT_SECONDS
        while time.monotonic() < deadline:
            screen = read_screen()
            time.sleep(quiet)
            if PROMPT_END in screen and (not quiet or screen == read_screen()):
                return
