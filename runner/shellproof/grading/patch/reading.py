"""What reading a test's source says about it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reading:
    path: str
    # The classes around the test, outermost first.
    owners: tuple[str, ...]
    name: str
    # How many of its assertions could tell right behaviour from wrong.
    meaningful: int
    # The first of those; when there is none, the line that shows why.
    quote: str
    # It asserts on a mock where the code under test should be.
    mocked: bool = False
