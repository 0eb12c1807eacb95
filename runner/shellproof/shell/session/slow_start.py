"""Tells a start that the user's setup blocks from a start that is only slow.

A harness that doesn't start is normally the lab's problem. It counts against the harness only when the same harness,
at the same moment, does start without the profile, the hook and the MCP server.
"""

from collections.abc import Callable, Sequence

from shellproof.shell.history import Closed, Launched
from shellproof.shell.session.context import AttemptContext

# Together these outlast the 30 s for which several agents wait for a hook or a silent MCP server.
FIRST_WAIT_SECONDS = 20
SECOND_WAIT_SECONDS = 20


def blocked_by_setup(
    context: AttemptContext, launch: str, given: Sequence[str], settled: Callable[[], bool], ready: Callable[[], bool]
) -> str | None:
    """Waits for a launch that has a user's setup.

    Args:
        context: The attempt whose harness is starting.
        launch: The id of the step that starts it.
        given: The parts of the user's setup that it has, in words.
        settled: Whether the harness has become ready, or has ended.
        ready: Whether it has become ready. A harness that waits long and then gives up was blocked too.

    Returns:
        A sentence on the comparison when the setup blocks the start. Otherwise None, and the caller waits on.
    """
    if not given or context.watcher.wait_until(settled, FIRST_WAIT_SECONDS, watch=False):
        return None
    plain = _seconds_to_start_without_setup(context, launch)
    if plain is None:
        return None
    context.watcher.wait_until(settled, max(SECOND_WAIT_SECONDS, plain))
    return None if ready() else f"without {' and '.join(given)} it starts in {plain:.1f} s"


def _seconds_to_start_without_setup(context: AttemptContext, launch: str) -> float | None:
    """Starts the harness in a second sandbox. None when it doesn't start there either."""
    history = context.outline.launch_without_setup(launch)
    for event in history:
        if isinstance(event, Closed) and not event.clean:
            # This history is dropped, so the attempt's own must say that something was left behind.
            context.recorder.record(event)
    return next((event.t for event in history if isinstance(event, Launched)), None)
