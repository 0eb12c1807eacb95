"""What a fixture can assert. A subclass of `Check` in any module of this folder is a kind of check."""

from typing import TYPE_CHECKING

from shellproof.files.types import union_of
from shellproof.shell.checks.base import RESPONSIVE, Check
from shellproof.shell.checks.growth import MemoryBounded
from shellproof.shell.checks.machine import NoSurvivors
from shellproof.shell.checks.outcome import ExitCode, NotSuccess, Returns, TimesOut
from shellproof.shell.checks.output import OutputHas, OutputLacks

# Only the kinds that other code makes or asks about are named here.
__all__ = [
    "RESPONSIVE", "AnyCheck", "Check", "ExitCode", "MemoryBounded", "NoSurvivors", "NotSuccess", "OutputHas",
    "OutputLacks", "Returns", "TimesOut",
]  # fmt: skip

if TYPE_CHECKING:
    AnyCheck = Check
else:
    AnyCheck = union_of(Check, __name__)
