import threading

import pytest

from shellproof.sandbox.side_by_side import run_side_by_side


def test_items_start_in_order_and_end_on_the_callers_thread():
    together, events = threading.Barrier(2, timeout=30), []

    def work(item):
        together.wait()
        return item.upper()

    def on_end(item, value):
        assert (value, threading.current_thread()) == (item.upper(), threading.main_thread())
        events.append("-")

    run_side_by_side("abcd", work, on_end, 2, on_start=events.append)
    assert "".join(events) == "ab-c-d--"


def test_an_item_that_does_not_fit_waits_until_it_is_alone():
    events = []
    run_side_by_side("ab", str, lambda *_: events.append("-"), 2, fits=lambda *_: False, on_start=events.append)
    assert "".join(events) == "a-b-"


@pytest.mark.parametrize("waits", [True, False])
def test_a_failure_starts_nothing_more_and_waits_only_for_work_that_can_be_stopped(waits):
    stop, started, finished = threading.Event(), [], []

    def work(item):
        if item == "bad":
            raise KeyboardInterrupt
        stop.wait(30)
        finished.append(item)

    with pytest.raises(KeyboardInterrupt):
        run_side_by_side(["slow", "bad", "late"], work, print, 2, on_start=started.append, stop=stop if waits else None)
    assert (started, finished) == (["slow", "bad"], ["slow"] * waits)
    stop.set()
