"""Opens saved bundles, and judges them again. A bundle may come from anyone, so nothing in it is trusted."""

import re
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec

from shellproof.adapters.declaration import split_modes
from shellproof.errors import InputError
from shellproof.files.secret_shapes import scanner
from shellproof.shell.fixtures.fixture import Fixture
from shellproof.shell.history import Event
from shellproof.shell.results.bundle import SUFFIX, read_bundle
from shellproof.shell.results.credentials import without_secrets
from shellproof.shell.results.reproduce_line import reproduce_line
from shellproof.shell.verdicts.explain import explain
from shellproof.shell.verdicts.judge import judge
from shellproof.shell.verdicts.result import Bundle, Judgement

# This counts CPU time, so a busy machine doesn't cause a refusal. A real bundle takes milliseconds.
MAX_CPU_SECONDS = 5
# Its bundles hold what the user gave as it was.
UNMASKED_RELEASE = "0.1.0"

_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")

T = TypeVar("T")


def open_bundle(path: Path) -> Bundle:
    """A bundle whose checksums hold, with its result naming the files on disk."""
    bundle = read_bundle(path)
    report = path.with_name(path.name.removesuffix(SUFFIX) + ".md")
    result = msgspec.structs.replace(bundle.result, bundle=str(path), report=str(report) if report.exists() else "")
    return msgspec.structs.replace(bundle, result=result)


def verify_bundle(path: Path) -> Bundle:
    """Also makes sure that the history leads to the saved verdicts. Needs no Docker."""
    return examine(path, lambda bundle: bundle)


def examine(path: Path, draw: Callable[[Bundle], T]) -> T:
    """Verifies a bundle, and returns `draw(bundle)`, within a time limit. Raises InputError for a bad one."""
    try:
        with _time_limit():
            bundle = open_bundle(path)
            for problem in _contradictions(bundle):
                raise InputError(f"{path}: {problem}; the bundle was changed")
        if may_hold_secrets := bundle.manifest.setup.lab_version == UNMASKED_RELEASE:
            # On a new machine this takes seconds, which aren't the bundle's doing.
            scanner()
        with _time_limit():
            bundle = _judged_again(path, bundle)
            return draw(_without_secrets(bundle) if may_hold_secrets else bundle)
    except _OutOfTime:
        raise InputError(f"{path}: reading it takes more than the limit of {MAX_CPU_SECONDS} s") from None
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{path}: its contents make no sense: {type(error).__name__}: {str(error)[:300]}") from None


def _contradictions(bundle: Bundle) -> Iterator[str]:
    setup, result = bundle.manifest.setup, bundle.result
    if not all(_NAME.fullmatch(name) for name in (setup.adapter, *split_modes(setup.mode), bundle.fixture.name)):
        yield "its adapter, mode or fixture has a name that none can have"
    if len(setup.version) > 128:
        yield "its version is too long to be one"
    claims = (result.fixture, result.level, result.adapter, result.version, result.sandbox)
    if claims != (bundle.fixture.name, bundle.fixture.level, setup.label, setup.version, setup.sandbox):
        yield "its result and its manifest are about different runs"


def _judged_again(path: Path, bundle: Bundle) -> Bundle:
    again = judge(bundle.fixture, bundle.manifest.setup, bundle.history)
    saved = {"the verdict": bundle.result.verdict} | {each.id: each.verdict for each in bundle.result.checks}
    now = {"the verdict": again.verdict} | {each.id: each.verdict for each in again.checks}
    for name in saved | now:
        if saved.get(name) != now.get(name):
            raise InputError(
                f"{path}: {name[:100]} is saved as {saved.get(name)}, but the history gives {now.get(name)}"
            )
    return _told_from(bundle, again, bundle.fixture, bundle.history)


def _without_secrets(bundle: Bundle) -> Bundle:
    setup = bundle.manifest.setup
    fixture, _, history, _ = without_secrets(bundle.fixture, setup, bundle.history)
    if (fixture, history) == (bundle.fixture, bundle.history):
        return bundle
    return _told_from(bundle, judge(fixture, setup, history), fixture, history)


def _told_from(bundle: Bundle, judgement: Judgement, fixture: Fixture, history: tuple[Event, ...]) -> Bundle:
    """Reasons, survivors and the reproduce line come from the history, so a report repeats no mere claim."""
    setup = bundle.manifest.setup
    explained = msgspec.structs.asdict(explain(judgement, fixture, setup, history))
    return Bundle(
        manifest=msgspec.structs.replace(bundle.manifest, reproduce=reproduce_line(fixture, setup, history)),
        fixture=fixture,
        history=history,
        result=msgspec.structs.replace(bundle.result, **explained),
    )


class _OutOfTime(BaseException):
    """This isn't an Exception, because the judge would catch that and report a broken checker."""


@contextmanager
def _time_limit() -> Iterator[None]:
    """A bundle's `helpers` are regular expressions that may backtrack for years, and only a signal interrupts that."""
    if not hasattr(signal, "setitimer") or threading.current_thread() is not threading.main_thread():
        yield
        return

    def give_up(number: int, frame: object) -> None:
        raise _OutOfTime

    before = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, MAX_CPU_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
