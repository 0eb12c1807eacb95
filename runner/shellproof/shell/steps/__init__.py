"""What a fixture can do. A subclass of `Step` in any module of this folder is a kind of step."""

from typing import TYPE_CHECKING

from shellproof.files.types import union_of
from shellproof.shell.steps.base import CommandStep, Step
from shellproof.shell.steps.ending import Exit, Signal
from shellproof.shell.steps.files import ReadFile, Touch
from shellproof.shell.steps.jobs import Poll, Start, Stop, StopRest
from shellproof.shell.steps.keyboard import Type
from shellproof.shell.steps.launch import LaunchStep
from shellproof.shell.steps.look import Fetch, Look
from shellproof.shell.steps.run import Cancel, Run, Wait

__all__ = [
    "AnyStep", "Cancel", "CommandStep", "Exit", "Fetch", "LaunchStep", "Look", "Poll", "ReadFile", "Run", "Signal",
    "Start", "Step", "Stop", "StopRest", "Touch", "Type", "Wait",
]  # fmt: skip

if TYPE_CHECKING:
    AnyStep = Step
else:
    AnyStep = union_of(Step, __name__)
