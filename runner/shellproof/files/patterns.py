"""Matches paths against patterns, by the rules of .gitignore.

Cases and task files promise their users slightly different rules, so their patterns are rewritten into these first.
"""

import functools
import itertools
import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from pathspec.patterns.gitignore.basic import GitIgnoreBasicPattern

from shellproof.errors import InputError

# Added to both a path and a pattern, this keeps the pattern from matching a folder above the path.
_END = "\0"


def matches(path: str, patterns: Iterable[str]) -> bool:
    """Whether a pattern names the path or a folder above it. One with a slash inside or in front starts at the top."""
    # pathspec's `**` stops at a line break, which a folder's name may hold.
    return any(_compiled(_plain(each, "\n")).match_file(_plain(path, "\n")) for each in patterns)


def matches_in_case(path: str, patterns: Iterable[str]) -> bool:
    """A case's patterns start at the top, and have no `[classes]`. One with a wildcard needs `/` to name a folder."""
    return any(matches(_plain(path, "[\\") + _END, _case_rules(each)) for each in patterns)


def matches_in_task(path: str, patterns: Iterable[str]) -> bool:
    """In a task file's patterns, `*` also crosses folders, and neither `\\` nor `^` has a meaning."""
    special = "/^\\"
    for pattern in (each.rstrip("/") for each in patterns):
        from_top = pattern.removeprefix("./").lstrip("/")
        rules = [f"/{_plain(each, special)}{_END}" for each in (from_top, from_top.replace("**/", ""))]
        names = with_folders(path) if "/" in pattern else PurePosixPath(path).parts
        if any(matches(_plain(name, special) + _END, rules) for name in names):
            return True
    return False


def with_folders(path: str) -> list[str]:
    """Each folder above the path, and then the path itself."""
    return list(itertools.accumulate(PurePosixPath(path).parts, "{}/{}".format))


@functools.cache
def _compiled(pattern: str) -> GitIgnoreBasicPattern:
    try:
        return GitIgnoreBasicPattern(pattern)
    except re.error as error:
        raise InputError(f"A pattern for paths can't be used: {error.msg!a}") from None


@functools.cache
def _case_rules(pattern: str) -> list[str]:
    body = _plain(pattern.removeprefix("./").rstrip("/"), "[\\")
    endings = (_END, "/") if pattern.endswith("/") or not re.search(r"[*?]", body) else (_END,)
    # In .gitignore, `**` crosses folders only where it stands for whole folders, so `**.py` becomes two patterns.
    first, *rest = re.split(r"\*{3,}|\*\*(?!/)|(?<=[^/])\*\*", body)
    choices = ((f"*{piece}", f"*/**/*{piece}") for piece in rest)
    return ["".join(parts) for parts in itertools.product([f"/{first}"], *choices, endings)]


def _plain(text: str, special: str) -> str:
    """Takes away the special meaning of some characters, by swapping them for ones that no path holds."""
    return text.translate({ord(each): 0xD800 + ord(each) for each in special})
