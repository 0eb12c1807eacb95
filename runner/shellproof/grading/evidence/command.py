"""What a command in a grading container left behind."""

from dataclasses import dataclass

from shellproof.grading.evidence.errors import telling_line, with_advice


@dataclass(frozen=True)
class CommandResult:
    # None after a timeout.
    status: int | None
    seconds: float
    output: str
    reports: dict[str, bytes]
    # The watched files that the command changed.
    altered: list[str]


def ending(finished: CommandResult) -> str:
    """How a command ended, with the line of its output that explains it."""
    if finished.status is None:
        return f"timed out after {finished.seconds:.0f} s"
    how = f"exited with status {finished.status}"
    line = (
        with_advice(telling_line(finished.output)) if finished.status else finished.output.strip().rpartition("\n")[2]
    )
    return f"{how}: {line.strip()}" if line else how
