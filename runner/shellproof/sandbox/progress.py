"""Tells the user about work that takes long. Quick work prints nothing."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator

PROGRESS_SECONDS = 15.0


@contextlib.contextmanager
def reporting(report: Callable[[int], None], first_after: float | None = None) -> Iterator[None]:
    """Calls `report` with the seconds so far, at intervals and from another thread, until the `with` block ends."""
    done, began = threading.Event(), time.monotonic()

    def repeat() -> None:
        wait = first_after or PROGRESS_SECONDS
        while not done.wait(wait):
            report(round(time.monotonic() - began))
            wait = PROGRESS_SECONDS

    (thread := threading.Thread(target=repeat, daemon=True)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def reporting_stage(announce: Callable[[str], None], stage: str) -> contextlib.AbstractContextManager[None]:
    return reporting(lambda seconds: announce(f"{stage} ({seconds} s so far)"), first_after=4)
