"""Names a fault, so that failures which share a cause are one finding, and tells whether it is known already."""

from shellproof.shell.explore.generator.parts import KINDS
from shellproof.shell.shrink.symptom import Symptom
from shellproof.shell.verdicts.baseline import Known

# These causes say what the harness does wrong, whatever the command. Each has the shipped fixtures that show it.
_TREES = ("timeout-process-tree", "cancel-process-tree", "background-server-lifecycle")
_ESCAPES = ("timeout-setsid-child", "timeout-daemon", "cancel-detached-child", "stop-detached-server")
_AT_EXIT = ("ampersand-exit-cleanup", "exit-cleanup", "exit-during-command", "sigterm-cleanup", "closed-terminal")
FIXTURES_BY_CAUSE = {
    "only-shell-signalled": _TREES,
    "nothing-signalled": (*_TREES, "cancel-running"),
    "timeout-not-enforced": ("timeout-deadline", "timeout-under-flood"),
    "sigterm-ignored": ("timeout-term-ignored", "stop-term-ignored"),
    "answered-before-end": ("timeout-term-ignored", "stop-term-ignored"),
    "setsid": _ESCAPES,
    "daemonized": _ESCAPES,
    "setpgid": ("timeout-own-group", *_ESCAPES),
    "pipe-held": ("timeout-child-pipe", "timeout-detached-pipe", "ampersand-returns", "ampersand-chatty"),
    "not-reaped": ("no-zombies",),
    "shell-died": ("shell-survives",),
    "stdin-inherited": ("stdin-eof",),
    "stdin-left-open": ("stdin-eof",),
    "no-exit-cleanup": _AT_EXIT,
    "no-final-newline": ("output-no-newline",),
    "sigpipe-ignored": ("broken-pipe",),
    "no-lifeline": ("sigkill-cleanup",),
    "files-pile-up": ("no-temporary-files",),
    "cut-unannounced": ("output-whole", "output-huge-cut-announced"),
}
# Likewise for a failure whose cause the evidence doesn't show.
_FIXTURES_BY_CHECK = {
    "ended-is-gone": (*_TREES, *_ESCAPES, "timeout-term-ignored", "stop-term-ignored"),
    "nothing-outlives": _AT_EXIT,
    "descriptors-flat": ("no-descriptor-leak", "no-leak-after-kill"),
    "threads-flat": ("no-descriptor-leak", "no-leak-after-kill"),
    "memory-bounded": ("output-flood",),
}


def fault_name(symptom: Symptom, part: str) -> str:
    """Other causes only say what went wrong, so there the kind of part that showed it tells faults apart.

    It is also the name of the finding's fixture, under which a baseline can list it.
    """
    if symptom.cause in FIXTURES_BY_CAUSE:
        return symptom.cause
    return symptom.check if symptom.check in _FIXTURES_BY_CHECK else part


def is_known(symptom: Symptom, part: str, baseline: Known) -> bool:
    if symptom.by_design:
        return True
    like = FIXTURES_BY_CAUSE.get(symptom.cause or "") or _FIXTURES_BY_CHECK.get(symptom.check)
    like = like or (KINDS[part].like if part in KINDS and symptom.cause not in FIXTURES_BY_CAUSE else ())
    return not {*baseline.fails, *baseline.flaky}.isdisjoint((fixture_name(fault_name(symptom, part)), *like))


def fixture_name(fault: str) -> str:
    return f"found-{fault}"
