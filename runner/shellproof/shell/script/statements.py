"""A scenario's steps as Python statements. They call the functions that the harness's own template defines."""

import re

import msgspec

from shellproof.files.types import tag_of
from shellproof.shell import steps
from shellproof.shell.history import Asked
from shellproof.shell.script.commands import PlainCommands
from shellproof.shell.script.scenario import Scenario
from shellproof.shell.script.source import NoScript, string

# The timeout of a command that isn't meant to reach it.
AMPLE_TIMEOUT = 120
# The options that a script reproduces, or that only guide the lab. Any other that is set is a reason to refuse.
_UNDERSTOOD = {
    "do", "id", "needs", "command", "literal", "timeout", "spawns", "within", "repeat", "wait", "stop_if_running",
    "must_run", "run", "job", "signal", "alive", "gone", "listening", "closed", "idle", "port", "path",
    "cwd", "env", "harness_env", "path_first", "pty", "until_ended", "until_output",
}  # fmt: skip


def refuse_unknown_options(step: steps.Step) -> None:
    if unknown := sorted(msgspec.to_builtins(step).keys() - _UNDERSTOOD):
        raise NoScript(f"step {step.id} uses `{unknown[0]}`, which a script can't reproduce")
    if isinstance(step, steps.Run) and step.timeout == "default":
        raise NoScript(f"step {step.id} leaves the timeout to the harness, and a script always gives one")


class Statements:
    """Writes the statements for one scenario.

    Args:
        scenario: The steps.
        plain: Translates their commands.
        pid: The expression for the harness's process.
        runner_pid: The same for the process that runs the commands, where that is another one.
    """

    def __init__(self, scenario: Scenario, plain: PlainCommands, pid: str, runner_pid: str = "") -> None:
        self.scenario, self.plain, self.pid, self.runner_pid = scenario, plain, pid, runner_pid or pid
        self._ports = scenario.evidence.ports
        self._has_answer = False

    def of(self, step: steps.Step) -> list[str]:
        """Raises NoScript for a step that can't be written."""
        refuse_unknown_options(step)
        match step:
            case steps.Run(wait=False):
                return [f"{self.variable(step)} = {self.in_background(step)}"]
            case steps.Run():
                return self._run(step)
            case steps.Wait():
                return self._result(step.run, f"{self.variable(self.scenario.evidence.steps[step.run])}.result()")
            case steps.Start():
                kept = step.id in self.scenario.judged and not self._has_answer
                self._has_answer |= kept
                return [f"{'answer = ' * kept}{self.variable(step)} = {self.call(step)}"]
            case steps.Poll() if step.until_ended or step.until_output:
                return ["time.sleep(3)", *self._result(step.id, self.call(step))]
            case steps.Poll() | steps.Stop():
                return self._result(step.id, self.call(step))
            case steps.Cancel():
                return ["cancel()"]
            case steps.Exit():
                return ["close()"]
            case steps.Signal():
                return [f"os.kill({self.pid}, signal.SIG{step.signal})"]
            case steps.Look():
                return self._look(step)
            case steps.Touch():
                return [f"Path({string(self.plain.text(step.path))}).touch()"]
            case steps.Fetch() | steps.ReadFile():
                # They only observe. Where one is judged, the script's last lines do it.
                return []
        raise NoScript(f"a script can't do the step `{tag_of(step)}`")

    def call(self, step: steps.Step) -> str:
        """The expression that asks the harness to do the step."""
        function, arguments = self._function(step)
        return f"{function}({', '.join(arguments)})"

    def in_background(self, step: steps.Step) -> str:
        function, arguments = self._function(step)
        return f"ThreadPoolExecutor().submit({', '.join([function, *arguments])})"

    def _function(self, step: steps.Step) -> tuple[str, list[str]]:
        match step:
            case steps.Run():
                return "run", [self._command(step), f"timeout={self.scenario.timeout_of(step) or AMPLE_TIMEOUT:g}"]
            case steps.Start():
                return "start", [self._command(step)]
            case steps.Poll() | steps.Stop():
                return tag_of(step), [self.variable(self.scenario.evidence.steps[step.job])]
            case steps.Exit():
                return "close", []
        raise NoScript(f"a script can't watch the step `{tag_of(step)}` for a hang or a crash")

    def variable(self, step: steps.Step) -> str:
        """The name that holds a job, or a call that is under way."""
        kind = "job" if isinstance(step, steps.Start) else "call"
        alike = [each for each in self.scenario.todo if type(each) is type(step) and not getattr(each, "wait", False)]
        return kind if len(alike) == 1 else f"{kind}_{re.sub(r'[^a-z0-9]', '_', step.id)}"

    def _command(self, step: steps.CommandStep) -> str:
        return string(step.command, variables=False) if step.literal else string(self.plain.command(step.command))

    def _result(self, step: str, expression: str) -> list[str]:
        if step not in self.scenario.judged:
            return [expression]
        operator, self._has_answer = "+=" if self._has_answer else "=", True
        return [f"answer {operator} {expression}"]

    def _run(self, step: steps.Run) -> list[str]:
        call, judged = self.call(step), step.id in self.scenario.judged
        if self.scenario.was_stopped(step):
            if step.repeat > 1:
                raise NoScript(f"a script doesn't repeat step {step.id} with a stop after each time")
            note = "  # The command goes on, so we stop it."
            if not judged:
                return [f"job = {call}{note}", "stop(job)"]
            self._has_answer = True
            return [f"job = {call}{note}", "answer = job + poll(job) + stop(job) + poll(job)"]
        if judged and any(each.action == "poll" for each in self.scenario.evidence.all(Asked, step.id)):
            raise NoScript(f"the harness answered step {step.id} in parts, at times of its own choosing")
        lines = self._result(step.id, call)
        return [f"for _ in range({step.repeat}):", f"    {lines[0]}"] if step.repeat > 1 else lines

    def _look(self, step: steps.Look) -> list[str]:
        if step.id in self.scenario.judged:
            return []
        if step.listening:
            return [f"wait_until(lambda: listening({self._ports[name]}))" for name in step.listening]
        if step.alive:
            return [
                f"wait_until(lambda: {string(self.plain.line_of(name))} in running().values())" for name in step.alive
            ]
        return ["time.sleep(1)"] if step.idle and step.id != self.scenario.todo[0].id else []
