"""The loop that runs a batch side by side: fixtures, task runs or gradings."""

import queue
import threading
from collections import deque
from collections.abc import Callable, Collection, Iterable
from typing import TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")


def run_side_by_side(
    items: Iterable[Item],
    work: Callable[[Item], Value],
    on_end: Callable[[Item, Value], None],
    most: int,
    *,
    fits: Callable[[Item, Collection[Item]], bool] = lambda item, running: True,
    on_start: Callable[[Item], None] = lambda item: None,
    stop: threading.Event | None = None,
) -> None:
    """Starts the items in order, each on a thread of its own. All callbacks but `work` run on the caller's thread.

    An exception in any of them, or Ctrl-C, ends the batch and is raised here.

    Args:
        most: How many run at once.
        fits: May hold the next item back while others run. It is asked again twice a second.
        stop: Is set when the batch ends, and running work is then waited for. Without it, running work is abandoned,
            and its containers end with the lab's process.
    """
    waiting, running = deque(items), dict[threading.Thread, Item]()
    ended: queue.SimpleQueue[tuple[threading.Thread, Value | BaseException]] = queue.SimpleQueue()

    def perform(item: Item) -> None:
        try:
            ended.put((threading.current_thread(), work(item)))
        except BaseException as error:
            ended.put((threading.current_thread(), error))

    try:
        while waiting or running:
            while waiting and len(running) < most and (not running or fits(waiting[0], running.values())):
                item = waiting.popleft()
                thread = threading.Thread(target=perform, args=(item,), daemon=stop is None)
                running[thread] = item
                thread.start()
                on_start(item)
            try:
                # The timeout also lets Ctrl-C through on Windows.
                thread, value = ended.get(timeout=0.5)
            except queue.Empty:
                continue
            if isinstance(value, BaseException):
                raise value
            on_end(running.pop(thread), value)
    finally:
        if stop:
            stop.set()
            for thread in filter(threading.Thread.is_alive, running):
                thread.join()
