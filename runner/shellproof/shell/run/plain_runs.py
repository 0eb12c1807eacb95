"""Asks the plain shell: once beside the harness, and again in other manners for as long as the two disagree."""

import dataclasses
import itertools
import re
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import PurePosixPath

import msgspec
from msgspec.structs import replace

from shellproof.adapters.capabilities import Capabilities
from shellproof.sandbox.profile import NO_PROFILE
from shellproof.shell import checks, steps
from shellproof.shell.evidence import Evidence, NotKept, NotReached, Unanswered
from shellproof.shell.fixtures.fixture import Fixture
from shellproof.shell.history import Answered, Event, FilesListed, LabFailed, Manner, Paused, PlainRun, Snapshot
from shellproof.shell.session.attempt import Attempt
from shellproof.shell.steps.order import group_sizes, skipped_steps

SIDE_BY_SIDE = 3
# A command that tosses a coin gives the same in this many runs, and something else in the harness, once in 1,000 tries.
MOST_RUNS_OF_ONE_MANNER = 9
# For slow commands, fewer runs must do.
SECONDS_FOR_MORE_RUNS = 8
# What a noisy run waits where something runs in the background, and what it multiplies a timeout by.
PAUSES = (0, 1.2, 0.3, 2.5)
TIMEOUT_FACTORS = (1, 0.6, 1.5)
CLOCK_TICK_SECONDS = 1.1

# Records a fixture in a fresh sandbox, and gives its history.
Record = Callable[[Fixture, Attempt], Sequence[Event]]


def asks_plain_shell(fixture: Fixture, attempt: Attempt) -> bool:
    """Outside Docker, running a user's commands again could do harm."""
    posix = attempt.installed.adapter.capabilities(attempt.installed.version).platform == "posix"
    return posix and attempt.installed.sandbox == "docker" and any(each.asks_plain_shell for each in fixture.checks)


class PlainRuns:
    """The first run starts at once, on a thread of its own."""

    def __init__(self, fixture: Fixture, attempt: Attempt, record: Record) -> None:
        self._fixture, self._attempt, self._record = fixture, attempt, record
        self._capabilities = attempt.installed.adapter.capabilities(attempt.installed.version)
        self._manners = list(_manners(fixture, self._capabilities))
        self._pool = ThreadPoolExecutor(SIDE_BY_SIDE)
        self._first = self._pool.submit(self._run, fixture.all_steps, self._manners[0], 0, ())

    def close(self) -> None:
        """Returns once every sandbox is gone."""
        self._pool.shutdown(cancel_futures=True)

    def add_to(self, record: Callable[[Event], object], evidence: Callable[[], Evidence]) -> None:
        """Records the first run, and further ones until no check that asks the plain shell fails."""
        for event in self._first.result():
            record(event)
        began = time.monotonic()
        disputed = [each for each in self._fixture.checks if each.asks_plain_shell]
        for number, batch in enumerate(self._batches()):
            known = evidence()
            disputed = [check for check in disputed if _fails(check, known)]
            if not disputed or (number > 1 and time.monotonic() - began > SECONDS_FOR_MORE_RUNS):
                return
            if number == 1:
                # Something that shows the seconds must get the chance to differ.
                time.sleep(max(0, began + CLOCK_TICK_SECONDS - time.monotonic()))
            beside = _harness_folders(known)
            runs = [self._pool.submit(self._run, _varied(known, disputed, n), manner, n, beside) for manner, n in batch]
            for event in itertools.chain.from_iterable(run.result() for run in runs):
                record(_only_about(disputed, event))

    def _batches(self) -> Iterator[list[tuple[Manner, int]]]:
        first, *others = self._manners
        if not self._attempt.asks_again:
            return
        yield [(first, 1), *((manner, 0) for manner in others)]
        if self._attempt.hasty:
            return
        yield [(first, 2), *((manner, 1) for manner in others)]
        for number in range(3, MOST_RUNS_OF_ONE_MANNER, SIDE_BY_SIDE):
            yield [(first, number + each) for each in range(SIDE_BY_SIDE)]

    def _run(self, program: Sequence[steps.Step], manner: Manner, noise: int, beside: Sequence[str]) -> list[Event]:
        installed, commands = (
            self._attempt.installed,
            [each.command for each in program if isinstance(each, steps.CommandStep)],
        )
        settings = msgspec.structs.asdict(manner) | {
            "number": noise,
            "pause": PAUSES[noise % len(PAUSES)],
            # A harness may set any variable that the user hasn't.
            "named": sorted(
                set(re.findall(r"(?:\$\{?|printenv )([A-Z][A-Z0-9_]+)", "\n".join(commands))) - _SHELLS_OWN
            ),
            "beside": list(beside),
        }
        # It does what the harness declares, and can do whatever the harness was asked.
        able = replace(self._capabilities, tui=False, grace=0, own_process=True, concurrent=True, calls_in_turns=False)
        file = replace(installed.adapter.file, capabilities=able, settings=settings, modes={}, versions={}, helpers=())
        as_plain = dataclasses.replace(installed, adapter=replace(installed.adapter, file=file, mode=None))
        skipped = skipped_steps(program, self._capabilities)
        kept = [each for each in program if each.id not in skipped]
        kept = kept[
            : next((n for n, each in enumerate(kept) if isinstance(each, steps.Exit | steps.Signal)), len(kept))
        ]
        fixture = replace(self._fixture, steps=tuple(kept), checks=())
        attempt = dataclasses.replace(self._attempt, installed=as_plain, number=1, dispatcher=None, plain=True)
        return _summary(self._record(fixture, attempt), manner, attempt.nonce)


_SHELLS_OWN = {"PWD", "OLDPWD", "RANDOM", "IFS", "HOME", "OPTIND", "SECONDS", "LINENO", "PPID", "UID", "EUID"}


def _manners(fixture: Fixture, capabilities: Capabilities) -> Iterator[Manner]:
    """The likeliest first."""
    profile, commands = (
        fixture.profile or NO_PROFILE,
        sum(isinstance(each, steps.CommandStep) for each in fixture.steps),
    )
    shells = dict.fromkeys(
        filter(None, [profile.shell, *([capabilities.shell] if capabilities.shell else ["sh", "bash"])])
    )
    if capabilities.shell == "sh":
        shells = dict.fromkeys(["sh", *shells])
    launches = [each for each in fixture.all_steps if isinstance(each, steps.LaunchStep)]
    sticky = commands > 1 and any((each.cwd or capabilities.cwd[0]) == "sticky" for each in launches)
    has_rc = any(re.fullmatch(r"\.(\w*profile|bashrc|zshrc|zlogin)", name) for name in profile.home)
    for shell, reads_rc in itertools.product(shells, ("", "quietly", "login", "interactive") if has_rc else ("",)):
        usual = Manner(shell=shell, reads_rc=reads_rc, merged=capabilities.merged_streams)
        yield usual
        if sticky:
            yield replace(usual, stays_inside=True)
            yield from [replace(usual, lasting=True)] * (shell != "fish")
        if not capabilities.concurrent and max(group_sizes(fixture.steps).values(), default=1) > 1:
            yield replace(usual, in_turn=True)


def _fails(check: checks.Check, evidence: Evidence) -> bool:
    try:
        return check.judge(evidence).verdict == "fail"
    except (NotKept, NotReached, Unanswered):
        return False


def _varied(evidence: Evidence, disputed: Sequence[checks.Check], noise: int) -> list[steps.Step]:
    """The steps up to the last disputed one, with what the harness was free to do taken into account."""
    program, wanted = list(evidence.steps.values()), {check.step for check in disputed}
    ends = [
        n
        for n, step in enumerate(program)
        if step.id in wanted or (isinstance(step, steps.Wait) and step.run in wanted)
    ]
    varied = []
    for step in program[: ends[-1] + 1]:
        answer = evidence.last_word(step.id)
        if isinstance(step, steps.CommandStep) and answer and answer.outcome == "refused":
            step = replace(step, command=":")
        elif isinstance(step, steps.Run) and step.stated_timeout and answer and step.id not in wanted:
            # How far a command gets before it is ended differs from run to run.
            factor = 2 if answer.outcome == "exited" else TIMEOUT_FACTORS[noise % len(TIMEOUT_FACTORS)]
            step = replace(step, timeout=step.stated_timeout * factor)
        varied.append(step)
    return varied


def _only_about(disputed: Sequence[checks.Check], event: Event) -> Event:
    """The answers that nobody disputes would only make the bundle large."""
    if not isinstance(event, PlainRun):
        return event
    wanted = {check.step for check in disputed}
    return replace(event, answers=tuple(each for each in event.answers if each.step in wanted))


def _harness_folders(evidence: Evidence) -> list[str]:
    """What the harness keeps in the working folder, where a listing would show it."""
    own = {path for run in evidence.all(PlainRun) for each in run.files for path in each.changes}
    paths = {path for each in evidence.all(FilesListed) for path in each.changes} - own
    return sorted(path for path in paths if path.startswith(".") and len(PurePosixPath(path).parts) == 1)


def _summary(history: Sequence[Event], manner: Manner, nonce: str) -> list[Event]:
    """What goes into the harness's history: the plain run, and any trouble that it had."""
    alive = {
        each.label: tuple(
            {part.removesuffix(f"-{nonce}") for p in each.processes for part in p.argv if part.endswith(f"-{nonce}")}
        )
        for each in history
        if isinstance(each, Snapshot) and each.label and ":" not in each.label
    }
    run = PlainRun(
        manner=manner,
        answers=tuple(
            each for each in history if isinstance(each, Answered) and each.action in ("run", "start", "poll")
        ),
        files=tuple(each for each in history if isinstance(each, FilesListed)),
        alive=alive,
    )
    trouble: list[Event] = [each for each in history if isinstance(each, Paused) and each.voids]
    trouble += [
        LabFailed(message=f"The plain shell gave no answer. {each.message}")
        for each in history
        if isinstance(each, LabFailed) and not each.steps_went_on
    ]
    return [run, *trouble, *(each for each in history[-1:] if not getattr(each, "clean", True))]
