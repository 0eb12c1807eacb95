"""Opens saved bundles, and judges them again. A bundle may come from anyone, so nothing in it is trusted."""

import re
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec

from shellproof.judge.causes.explain import explain
from shellproof.judge.verdict import judge
from shellproof.load.profiles import shipped_profile_paths
from shellproof.model.adapter import split_modes
from shellproof.model.errors import InputError
from shellproof.model.result import Bundle
from shellproof.store.bundle import OWN_FIXTURE_NOTE, OWN_PROFILE_NOTE, PROFILE_YAML, SUFFIX, read_bundle

# This counts CPU time, so a busy machine doesn't cause a refusal. A real bundle takes milliseconds.
MAX_CPU_SECONDS = 5

_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
# One argument, in the only forms that `shlex.join` gives.
_WORD = r"""(?:[\w@%+=:,./-]++|'[^']*+'(?:"'"'[^']*+')*+)"""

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
    """Verifies a bundle, and returns `draw(bundle)`, both within one time limit. Raises InputError for a bad one."""
    try:
        with _time_limit():
            bundle = open_bundle(path)
            for problem in _contradictions(bundle):
                raise InputError(f"{path}: {problem}; the bundle was changed")
            return draw(_judged_again(path, bundle))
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
    if not _is_our_command(bundle.manifest.reproduce, local=setup.sandbox == "local"):
        yield "its reproduce line isn't a plain shellproof command for this run"


def _is_our_command(line: str, local: bool) -> bool:
    """People paste this line into a shell, so it must be one command, and no less isolated than the run was."""
    sandbox = "(?: --sandbox local)?" if local else ""
    options = rf"-a {_WORD}(?: --from-source {_WORD})?{sandbox}"
    # No other file than the bundle's own profile may be named, or the line could read one of the reader's.
    profiles = "|".join(map(re.escape, (PROFILE_YAML, *shipped_profile_paths())))
    options += rf"(?: --profile (?:{profiles})|(?: --(?:shell|package|env) {_WORD})*+)"
    note = f"(?:{re.escape(OWN_FIXTURE_NOTE)}|{re.escape(OWN_PROFILE_NOTE)})?"
    run = rf"run [a-z0-9][\w.-]* {options}"
    probe = rf"probe {options} --timeout {_WORD}(?: --parallel)?(?: --cancel-after {_WORD})? --(?: {_WORD})++"
    return re.fullmatch(f"shellproof (?:{run}|{probe}){note}", line, re.ASCII) is not None


def _judged_again(path: Path, bundle: Bundle) -> Bundle:
    again = judge(bundle.fixture, bundle.manifest.setup, bundle.history)
    saved = {"the verdict": bundle.result.verdict} | {each.id: each.verdict for each in bundle.result.checks}
    now = {"the verdict": again.verdict} | {each.id: each.verdict for each in again.checks}
    for name in saved | now:
        if saved.get(name) != now.get(name):
            raise InputError(
                f"{path}: {name[:100]} is saved as {saved.get(name)}, but the history gives {now.get(name)}"
            )
    # Reasons and survivors come from the history too, so that a report repeats no claim of result.json.
    again = explain(again, bundle.fixture, bundle.manifest.setup, bundle.history)
    result = msgspec.structs.replace(bundle.result, **msgspec.structs.asdict(again))
    return msgspec.structs.replace(bundle, result=result)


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
