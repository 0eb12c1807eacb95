"""What every kind of check has. A kind's docstring goes into the JSON Schema and the reference page."""

from collections.abc import Iterator, Mapping
from typing import Annotated, ClassVar

from msgspec import Meta

from shellproof.adapters.capabilities import Capabilities, Need
from shellproof.adapters.causes import Cause, UserSymptom
from shellproof.files.types import Name, Strict, tag_of
from shellproof.shell import steps
from shellproof.shell.causes.waits import why_it_broke_down
from shellproof.shell.evidence import Evidence, Finding
from shellproof.shell.script_parts.source import NoScript
from shellproof.shell.script_parts.writer import Ending, ScriptWriter
from shellproof.shell.session.session import Session
from shellproof.shell.steps.scope import Problem, Scope

Text = Annotated[str, Meta(min_length=1)]
Times = Annotated[int, Meta(ge=1, le=100)]
ANSWERED = (steps.Run, steps.Start, steps.Poll, steps.Stop)
# Every fixture has this check without naming it: the harness neither hangs nor crashes.
RESPONSIVE = "harness-responds"


class Check(Strict, frozen=True, kw_only=True, tag_field="check"):
    id: Name
    step: Name
    needs: tuple[Need, ...] = ()

    # What a user sees when it fails. A shipped fixture's situation is put after these words.
    symptom: ClassVar[UserSymptom] = UserSymptom("A command gives a wrong result", "wrong")
    # The kinds of step that it can be about.
    judges: ClassVar[tuple[type[steps.Step], ...]] = ANSWERED
    # What a harness must declare for any check of this kind.
    implies: ClassVar[tuple[Need, ...]] = ()
    # The keys that hold a text to search the output for.
    seeks: ClassVar[tuple[str, ...]] = ()
    # It would pass if the kernel killed a process for the harness.
    about_absence: ClassVar[bool] = False
    # No later event can change its verdict, so --debug may stop there.
    decided_at_its_step: ClassVar[bool] = True
    # Its `look` waits for `has_settled`.
    waits_to_settle: ClassVar[bool] = False
    # It holds for any command, so a probe gets it unasked.
    standing: ClassVar[bool] = False
    # Its history needs runs of the plain shell.
    asks_plain_shell: ClassVar[bool] = False

    @property
    def steps_read(self) -> tuple[str, ...]:
        return (self.step,)

    def count(self, evidence: Evidence, step: str, key: str = "text") -> int:
        """How often the text under one of its `seeks` is in a step's result."""
        return evidence.count(step, f"{self.id}.{key}", getattr(self, key))

    def needs_among(self, known: Mapping[str, steps.Step]) -> tuple[Need, ...]:
        """Its stated needs, and those that follow from its kind and from the steps that it is about."""
        return (*self.needs, *self.implies)

    def problems(self, scope: Scope) -> Iterator[Problem]:
        """What is wrong with this check in its fixture, beyond its shape and the kind of its step."""
        yield from ()

    def expectation(self, capabilities: Capabilities) -> str:
        """What it expects, in words. Placeholders may stay in them."""
        raise NotImplementedError

    def judge(self, evidence: Evidence) -> Finding:
        """Its verdict on a history, which need not come from a fixture that lists this check."""
        raise NotImplementedError

    def cause(self, evidence: Evidence) -> Cause | None:
        """Why it failed, where the history shows that."""
        return why_it_broke_down(evidence, evidence.last_word(self.step))

    def symptom_in(self, evidence: Evidence) -> UserSymptom:
        """For a check that can fail in more ways than its `symptom` covers."""
        return self.symptom

    def has_settled(self, session: Session) -> bool:
        """A harness may close pipes and reap children a moment after its answer, and that isn't a leak."""
        return True

    def script(self, write: ScriptWriter, evidence: Evidence) -> Ending:
        """How a standalone script decides it. There, `answer` holds the result of its step.

        Raises:
            NoScript: A script can't show this failure.
        """
        raise NoScript(f"a script can't show this failure of the check `{tag_of(self)}`")


def marker_in_command(key: str, text: str, step: object) -> Iterator[Problem]:
    if isinstance(step, steps.CommandStep) and text in step.command:
        yield key, f"{text!r} stands in the command, which some harnesses echo; print it in two parts with printf"
