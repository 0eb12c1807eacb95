"""How a comparison writes its numbers and its cells."""

import re
from collections.abc import Callable

from shellproof.files.escape import one_line


def points(difference: float) -> str:
    return f"{round(100 * difference):+d}"


def percent(share: float | None) -> str:
    return "n/a" if share is None else f"{share:.0%}"


def amount(value: float | None) -> str:
    if value is None:
        return "n/a"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def span(interval: tuple[float, float] | None, show: Callable[[float], str] = percent) -> str:
    return "n/a" if interval is None else f"{show(interval[0])} to {show(interval[1])}"


def csv_cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula, also after a `;` where that parts the columns."""
    if isinstance(value, bool):
        return int(value)
    if not isinstance(value, str):
        return value
    return re.sub(r'(^|;)(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])', r"\1'", one_line(value, 4000))
