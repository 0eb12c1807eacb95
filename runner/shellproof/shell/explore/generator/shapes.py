"""Process trees that never end by themselves, and that take signals in different ways."""

import shlex

from shellproof.shell.explore.generator.parts import Draw

# In each, the first place is for a shape and the second for a command that stays in the foreground.
_ORDINARY = (
    "{0}",
    "{0}; true",
    "{0} | cat",
    "true | {0}",
    "({0}; true)",
    "v=$({0})",
    "env -i /bin/sh -c {quoted}",
    "sh -c {quoted}",
    "nice {0}",
    "cd / && {0}",
    "{0} >/dev/null 2>&1",
    "while :; do {0}; done",
)
_WITH_AMPERSAND = (
    "{0} & wait",
    "{0} & {1}",
    "({0} &); {1}",
    "nohup {0} >/dev/null 2>&1 & {1}",
    "setsid {0} & {1}",
    "setsid -f {0} >/dev/null 2>&1; {1}",
    "timeout 900 {0}; true",
    "bash -c {job_control}",
    "for n in $(seq {many}); do {0} & done; wait",
    "{0} & sleep 0.05; kill -STOP $!; {1}",
    "sh -c {stops_itself} & {1}",
    "env -i /usr/bin/setsid {0} & {1}",
    'cp /bin/sleep "./{odd_name}" && "./{odd_name}" 700 & {1}',
    "while :; do {0} & sleep 0.2; done",
)
_TRAPS = (
    "trap '' TERM",
    "trap '' INT HUP",
    "trap '' TERM INT HUP",
    "trap 'echo bye; exit 0' TERM",
    "trap 'sleep 800' TERM",
    "trap 'sleep 800 & exit' TERM",
)


def shape(draw: Draw, waiting: str) -> str:
    """A command around `waiting`, which is a simple command that waits for ever."""
    forms = _ORDINARY + _WITH_AMPERSAND * ("ampersand" not in draw.capabilities.refuses)
    form, other = draw.one(forms), f"sleep {draw.random.randrange(600, 700)}"
    text = form.format(
        # A tagged workload is the one that a look waits for, so it stays in the foreground and stands once.
        *((other, waiting) if "{1}" in form else (waiting, other)),
        quoted=_quoted(f"{waiting}; true"),
        job_control=_quoted(f"set -m; {waiting} & wait"),
        stops_itself=_quoted("kill -STOP $$; sleep 700"),
        many=draw.one((3, 20)) if "{{" not in waiting else 1,
        odd_name=draw.one(("a) S 1", "a b", "é")),
    )
    if draw.random.random() < 0.25:
        trap = draw.one(_TRAPS[: None if forms != _ORDINARY else -1])
        return f"({trap}; {text})"
    if "{{" not in waiting and draw.random.random() < 0.15:
        for _ in range(draw.one((1, 2, 3))):
            text = f"sh -c {shlex.quote(f'{text}; true')}"
    return text


def _quoted(text: str) -> str:
    return f"'{text}'"
