"""Leaves out steps, then parts of the user's setup, then pieces of text, for as long as the failure stays."""

import dataclasses
import functools
import itertools
import re
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from shellproof.sandbox.base import Installed
from shellproof.sandbox.profile import NO_PROFILE, Profile
from shellproof.shell import steps
from shellproof.shell.checks.growth import Growth
from shellproof.shell.fixtures.fixture import PROBE, Fixture
from shellproof.shell.history import Answered, Event, PlainRun
from shellproof.shell.probes.standing import COMMANDS_FOR_GROWTH
from shellproof.shell.run.job import Job
from shellproof.shell.run.runner import Runner
from shellproof.shell.shrink import text
from shellproof.shell.shrink.lists import minimise
from shellproof.shell.shrink.repair import with_steps
from shellproof.shell.shrink.symptom import Symptom
from shellproof.shell.verdicts.result import Bundle, CheckResult

T = TypeVar("T")
SIDE_BY_SIDE = 4
SHORT_TIMEOUT = 1.0
# Words are many, and each trial can take seconds. They get what is left of the first time, or else the second.
SECONDS_IN_ALL, SECONDS_FOR_TEXT = 80, 20
SIMPLEST = ("true", "echo a", "(exit 3)", "echo a >&2")
# A cancel that is lost even after this long is lost more reliably than one that races with its command.
CANCEL_DELAY = 0.05
# How many of the smallest programs get a full run, before the original is kept.
CONFIRMATIONS = 3
_BROKEN_COMMAND = re.compile(r"(?i)syntax error|parse error|not found|unexpected EOF|missing operand")


class Shrinker:
    """Shrinks one failure of a program that has only standing checks.

    Args:
        job: The run that failed.
        failure: The check to keep failing.
        history: That run's history.
        seconds: When they are up, what has been reached is kept.
        cancelled: Ends every sandbox when it is set.
        runner: Runs the candidates.
        install: Gives the harness with another shell or other packages. Without it, those stay.
        on_progress: Gets each smaller program that fails.
    """

    def __init__(
        self,
        job: Job,
        failure: CheckResult,
        history: Sequence[Event],
        seconds: float,
        cancelled: threading.Event,
        runner: Runner,
        install: Callable[[Profile], Installed] | None = None,
        on_progress: Callable[[Fixture], None] = lambda fixture: None,
    ) -> None:
        self.symptom = Symptom.of(failure, job.fixture)
        self._job, self._cancelled, self._on_progress = job, cancelled, on_progress
        self._install, self._installing = (
            install and functools.cache(lambda key: install(msgspec.json.decode(key, type=Profile))),
            threading.Lock(),
        )
        self._runner = runner
        # A user's own command is only cut, and never replaced.
        self._simplifies = job.fixture.name != PROBE
        self._deadline = time.monotonic() + seconds
        self._accepted, self._rejected = [job.fixture], set[bytes]()
        self._failing = failing_step(failure, job.fixture, history)
        self._complaints = _complaints(history)

    @property
    def best(self) -> Fixture:
        return self._accepted[-1]

    @property
    def _is_late(self) -> bool:
        return time.monotonic() > self._deadline

    def try_instead(self, fixture: Fixture) -> bool:
        """Goes on from this program, if it fails in the same way."""
        return self._first_failing([with_steps(fixture, fixture.steps)]) is not None

    def try_simplest(self) -> bool:
        """Goes on from one of the simplest commands, if that alone fails in the same way."""
        programs = (with_steps(self.best, [steps.Run(id="simplest", command=each)]) for each in SIMPLEST)
        return self._first_failing(programs) is not None

    def fails_again(self) -> bool:
        self._drop_what_follows()
        return len(self._accepted) > 1 or self._fails_at(self.best) is not None

    def count_failures(self, runs: int) -> int:
        with ThreadPoolExecutor(runs) as pool:
            return sum(map(bool, pool.map(self._fails_at, [self.best] * runs)))

    def shrink(self, with_text: bool = True) -> None:
        began = time.monotonic()
        self._drop_what_follows()
        self._repeat_one_command()
        self._drop_commands()
        self._drop_setup()
        self._drop_launch_options()
        self._delay_cancels()
        self._deadline = min(self._deadline, max(began + SECONDS_IN_ALL, time.monotonic() + SECONDS_FOR_TEXT))
        while True:
            before = self.best
            self._drop_other_steps()
            for step in self.best.steps:
                if isinstance(step, steps.CommandStep) and with_text and not self._is_late:
                    self._shorten(step.id)
            # Shorter commands may have no more need of the others.
            self._drop_commands()
            if self.best == before:
                return

    def confirm(self, out: Path, rename: Callable[[Fixture], Fixture] = lambda fixture: fixture) -> Bundle | None:
        """Runs the smallest program in full, and saves its bundle. Trials are hasty, so a larger one may be needed."""
        candidates = [*self._accepted[:0:-1][:CONFIRMATIONS], self._accepted[0]]
        # On a slow harness, time may have run out before even this was tried.
        cut = with_steps(self.best, self._up_to_the_failure())
        if cut and len(cut.steps) < len(self.best.steps) and msgspec.json.encode(cut) not in self._rejected:
            candidates.insert(0, cut)
        for fixture in candidates:
            bundle = self._runner.run_job(self.job_of(rename(fixture)), out, self._cancelled)
            if self.symptom.failure_in(bundle.result, bundle.fixture):
                self._accepted.append(fixture)
                return bundle
            for path in (bundle.result.bundle, bundle.result.report, bundle.result.script):
                if path:
                    Path(path).unlink()
        return None

    def job_of(self, fixture: Fixture) -> Job:
        installed, layer = self._job.installed, (fixture.profile or NO_PROFILE).image_part
        if self._install and layer != (self._job.fixture.profile or NO_PROFILE).image_part:
            with self._installing:
                installed = self._install(msgspec.json.encode(layer))
        workspace = self._job.workspace if fixture.workspace else b""
        return dataclasses.replace(self._job, fixture=fixture, installed=installed, workspace=workspace, debugger=None)

    def _first_failing(self, candidates: Iterable[Fixture | None]) -> int | None:
        # Building a candidate of a long program takes time too, so none is built before its turn or after the deadline.
        in_time = itertools.takewhile(lambda _: not self._is_late, enumerate(candidates))
        fresh = (
            (position, fixture, key)
            for position, fixture in in_time
            if fixture and fixture != self.best and (key := msgspec.json.encode(fixture)) not in self._rejected
        )
        width = max(2, SIDE_BY_SIDE + 1 - self._job.installed.adapter.file.weight // 2)
        with ThreadPoolExecutor(width) as pool:
            while not self._is_late and (batch := list(itertools.islice(fresh, width))):
                try:
                    failing = list(pool.map(self._fails_at, (fixture for _, fixture, _ in batch)))
                except BaseException:
                    self._cancelled.set()
                    raise
                self._rejected |= {key for (_, _, key), step in zip(batch, failing, strict=True) if not step}
                for (position, fixture, _), step in zip(batch, failing, strict=True):
                    if step:
                        self._accepted.append(fixture)
                        self._failing = step
                        self._on_progress(fixture)
                        return position
        return None

    def _fails_at(self, fixture: Fixture) -> str | None:
        judgement, history = self._runner.try_hastily(self.job_of(fixture), self._cancelled)
        failure = self.symptom.failure_in(judgement, fixture)
        # A command that the cut has broken may fail alike, and would make a poor report.
        return failing_step(failure, fixture, history) if failure and _complaints(history) <= self._complaints else None

    def _minimise(self, items: Sequence[T], build: Callable[[list[T]], Fixture | None]) -> None:
        if not self._is_late:
            minimise(items, lambda candidates: self._first_failing(map(build, candidates)))

    def _up_to_the_failure(self) -> list[steps.Step]:
        program, failing = self.best.steps, self._failing
        last = max((n for n, step in enumerate(program) if failing in (step.id, step.target)), default=len(program))
        return [*program[: last + 1], *_open_waits(program, last)]

    def _drop_what_follows(self) -> None:
        kept = self._up_to_the_failure()
        # With short timeouts every later trial is quicker. Output and files may depend on the time that a command gets.
        hurried = self.symptom.check not in ("same-output", "same-status", "same-files")
        hurried = hurried and not any(isinstance(step, steps.Cancel) for step in kept)
        if not (hurried and self._first_failing([with_steps(self.best, list(map(_with_short_timeout, kept)))]) == 0):
            self._first_failing([with_steps(self.best, kept)])

    def _repeat_one_command(self) -> None:
        """What piles up takes many commands, and most often any will do."""
        program = self.best.steps
        looks = [n for n, step in enumerate(program) if isinstance(step, steps.Look) and step.idle]
        if looks and any(isinstance(each, Growth) and each.step == self._failing for each in self.best.checks):
            end = looks[1] if len(looks) > 1 else len(program)
            runs = [step for step in program[looks[0] : end] if isinstance(step, steps.Run) and step.wait]
            repeated = [
                replace(run, repeat=COMMANDS_FOR_GROWTH) for run in (steps.Run(id="often", command="true"), *runs[:3])
            ]
            self._first_failing(
                with_steps(self.best, [*program[: looks[0] + 1], run, *program[end:]]) for run in repeated
            )

    def _drop_commands(self) -> None:
        fixture = self.best
        position = next((n for n, step in enumerate(fixture.steps) if step.id == self._failing), len(fixture.steps) - 1)
        commands = [step.id for step in fixture.steps if isinstance(step, steps.CommandStep)]
        # The last command before the failure is nearly always needed, and the search for one other is much quicker.
        suspect = fixture.steps[position].target or next(
            (step.id for step in fixture.steps[position::-1] if step.id in commands), ""
        )

        def keeping(wanted: list[str]) -> Fixture | None:
            return with_steps(fixture, [step for step in fixture.steps if step.id in wanted or step.id not in commands])

        self._minimise([each for each in commands if each != suspect], lambda others: keeping([*others, suspect]))
        self._first_failing([with_steps(self.best, [step for step in self.best.steps if step.id != suspect])])

    def _drop_other_steps(self) -> None:
        fixture = self.best
        needed = (steps.CommandStep, steps.Wait)
        others = [step.id for step in fixture.steps if not isinstance(step, needed) and step.id != self._failing]
        self._minimise(
            others,
            lambda wanted: with_steps(fixture, [s for s in fixture.steps if s.id in wanted or s.id not in others]),
        )
        for step in self.best.steps:
            while isinstance(step, steps.Run) and step.repeat > 1:
                fewer = [replace(step, repeat=count) for count in dict.fromkeys((1, step.repeat // 2))]
                if (found := self._first_failing(self._changing(each) for each in fewer)) is None:
                    break
                step = fewer[found]

    def _drop_launch_options(self) -> None:
        for launch in (step for step in self.best.steps if isinstance(step, steps.LaunchStep)):
            given = [(key, name) for key in ("env", "harness_env") for name in getattr(launch, key) or ()]
            given += [(key, "") for key in ("cwd", "pty") if getattr(launch, key)]

            def keeping(wanted: list[tuple[str, str]], launch: steps.LaunchStep = launch) -> Fixture | None:
                env, harness_env = (
                    {name: value for name, value in (getattr(launch, key) or {}).items() if (key, name) in wanted}
                    for key in ("env", "harness_env")
                )
                cwd = launch.cwd if ("cwd", "") in wanted else None
                return self._changing(
                    replace(launch, env=env or None, harness_env=harness_env, cwd=cwd, pty=("pty", "") in wanted)
                )

            self._minimise(given, keeping)

    def _delay_cancels(self) -> None:
        for step in self.best.steps:
            if isinstance(step, steps.Cancel) and not step.after and (step.delay or 0) < CANCEL_DELAY:
                self._first_failing([self._changing(replace(step, delay=CANCEL_DELAY))])

    def _changing(self, changed: steps.Step, fixture: Fixture | None = None) -> Fixture | None:
        fixture = fixture or self.best
        return with_steps(fixture, [changed if step.id == changed.id else step for step in fixture.steps])

    def _shorten(self, step_id: str) -> None:
        def current() -> steps.CommandStep:
            return next(step for step in self.best.steps if step.id == step_id and isinstance(step, steps.CommandStep))

        def saying(command: str) -> Fixture | None:
            return self._changing(replace(current(), command=command))

        # With one of these, the same fault always ends in the same program.
        simplest = [each for each in SIMPLEST if len(each) < len(current().command)]
        if (
            self._simplifies
            and current().command not in SIMPLEST
            and self._first_failing(map(saying, simplest)) is not None
        ):
            return
        for split in text.SPLITS:
            if len(pieces := split(current().command)) > 1:
                self._minimise(pieces, lambda kept: saying(text.joined(kept)))
        while self._first_failing(map(saying, text.shorter_words(current().command))) is not None:
            pass

    def _drop_setup(self) -> None:
        fixture, profile = self.best, self.best.profile or NO_PROFILE
        parts = [("workspace", "")] * fixture.workspace + [("files", name) for name in fixture.files]
        parts += [("env", name) for name in profile.env] + [("home", name) for name in profile.home]

        def keeping(wanted: list[tuple[str, str]]) -> Fixture:
            files, env, home = (
                {name: value for name, value in texts.items() if (kind, name) in wanted}
                for kind, texts in (("files", fixture.files), ("env", profile.env), ("home", profile.home))
            )
            kept = replace(fixture, files=files, workspace=("workspace", "") in wanted)
            return _with_profile(kept, replace(profile, env=env, home=home))

        self._minimise(parts, keeping)
        for name in (self.best.profile or NO_PROFILE).home:
            self._shorten_home_file(name)
        if self._install:
            self._drop_programs()

    def _shorten_home_file(self, name: str) -> None:
        fixture, profile = self.best, self.best.profile or NO_PROFILE
        self._minimise(
            text.lines(profile.home[name]),
            lambda kept: _with_profile(fixture, replace(profile, home=profile.home | {name: "".join(kept)})),
        )

    def _drop_programs(self) -> None:
        """This comes last, because each candidate needs an image."""
        fixture, profile = self.best, self.best.profile or NO_PROFILE
        self._minimise(profile.packages, lambda kept: _with_profile(fixture, replace(profile, packages=tuple(kept))))
        self._first_failing([_with_profile(self.best, replace(self.best.profile or NO_PROFILE, shell=None))])


def _with_short_timeout(step: steps.Step) -> steps.Step:
    is_long = isinstance(step, steps.Run) and step.timeout and (step.stated_timeout or 1e9) > SHORT_TIMEOUT
    return replace(step, timeout=SHORT_TIMEOUT, within=10) if is_long else step


def _with_profile(fixture: Fixture, profile: Profile) -> Fixture:
    return replace(fixture, profile=None if profile == NO_PROFILE else profile)


def _open_waits(program: Sequence[steps.Step], last: int) -> list[steps.Step]:
    """The steps that collect the runs which are under way at that position."""
    sent = {step.id for step in program[: last + 1]}
    return [step for step in program[last + 1 :] if isinstance(step, steps.Wait) and step.run in sent]


def failing_step(failure: CheckResult, fixture: Fixture, history: Sequence[Event]) -> str:
    broke = (each.step for each in history if isinstance(each, Answered) and each.outcome in ("hung", "crashed"))
    return next((check.step for check in fixture.checks if check.id == failure.id), None) or next(broke, "launch")


def _complaints(history: Sequence[Event]) -> set[tuple[str, str]]:
    """By step, what the plain shell found wrong with a command."""
    answers = (answer for each in history if isinstance(each, PlainRun) for answer in each.answers if answer.plain)
    return {
        (answer.step, found.lower())
        for answer in answers
        for found in _BROKEN_COMMAND.findall(answer.output + (answer.plain.stderr if answer.plain else ""))
    }
