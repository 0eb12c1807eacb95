"""What a user would see of a failed check, in words that hold no name of the lab's and no text of the harness's."""

import functools
from typing import Literal

from shellproof.adapters.causes import Cause, UserSymptom
from shellproof.files.types import Name, Strict
from shellproof.files.yaml_file import YamlFile
from shellproof.resources import FIXTURES
from shellproof.shell.checks import Check
from shellproof.shell.evidence import Evidence
from shellproof.shell.history import Answered

_HANGS = UserSymptom("The harness hangs", "stuck")
# A hang or a crash fails whatever check was waiting, so it says more than that check does.
_BREAKDOWNS = {
    "hung": _HANGS,
    "crashed": UserSymptom("The harness crashes", "stuck"),
    "refused": UserSymptom("The harness refuses a call", "stuck"),
}


class Wording(Strict, frozen=True, kw_only=True):
    when: str
    checks: dict[Name, str] = {}


class _SymptomsFile(Strict, frozen=True):
    format: Literal[1]
    fixtures: dict[Name, Wording]


@functools.cache
def shipped_wordings() -> dict[str, Wording]:
    """They stand apart from the fixtures, so that a bundle of an earlier release gets them too."""
    return YamlFile(FIXTURES / "symptoms.yaml").load(_SymptomsFile).fixtures


def symptom_of(
    fixture: str, check: Check | None, evidence: Evidence, answer: Answered | None, cause: Cause | None
) -> UserSymptom:
    """`check` is None where the run broke down before it, and `answer` is then the hang or the crash."""
    if answer and answer.outcome in _BREAKDOWNS:
        seen = UserSymptom("A command hangs", "stuck") if (answer.action, answer.outcome) == ("run", "hung") else None
        seen = seen or _BREAKDOWNS[answer.outcome]
    else:
        seen = check.symptom_in(evidence) if check else _HANGS
    if (wording := shipped_wordings().get(fixture)) is None:
        return UserSymptom(cause.symptom, seen.harm) if cause else seen
    if check and seen == check.symptom and check.id in wording.checks:
        return UserSymptom(wording.checks[check.id], seen.harm)
    what = cause.symptom if cause and cause.is_a_difference else seen.text
    when = wording.when.replace("when a command ", "when it ") if what.startswith("A command ") else wording.when
    return UserSymptom(f"{what} {when}", seen.harm)
