"""What a fixture can assert. A subclass of `Check` in any module of this folder is a kind of check."""

from typing import TYPE_CHECKING

from shellproof.files.types import union_of
from shellproof.shell.checks.base import RESPONSIVE, Check
from shellproof.shell.checks.growth import DescriptorsFlat, MemoryBounded, NoZombies, ThreadsFlat
from shellproof.shell.checks.machine import Alive, FileAbsent, Gone, NoSurvivors, PortClosed, Serves
from shellproof.shell.checks.outcome import ExitCode, InputEnds, NamesSignal, NotSuccess, Returns, TimesOut
from shellproof.shell.checks.output import OutputBounded, OutputHas, OutputLacks
from shellproof.shell.checks.timing import OnTime

__all__ = [
    "RESPONSIVE", "Alive", "AnyCheck", "Check", "DescriptorsFlat", "ExitCode", "FileAbsent", "Gone", "InputEnds",
    "MemoryBounded", "NamesSignal", "NoSurvivors", "NoZombies", "NotSuccess", "OnTime", "OutputBounded", "OutputHas",
    "OutputLacks", "PortClosed", "Returns", "Serves", "ThreadsFlat", "TimesOut",
]  # fmt: skip

if TYPE_CHECKING:
    AnyCheck = Check
else:
    AnyCheck = union_of(Check, __name__)
