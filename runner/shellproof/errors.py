"""Failures that end a command with a short message and a documented exit status."""

import difflib
from collections.abc import Iterable


class ShellproofError(Exception):
    exit_status = 3


class InputError(ShellproofError):
    """Bad usage, or a file that can't be used."""

    exit_status = 2


class ProfileError(InputError):
    """A profile can't be honoured, whichever version of the harness runs."""


class LabError(ShellproofError):
    """The lab itself failed. This says nothing about a harness."""


class Interrupted(ShellproofError):
    exit_status = 130


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message about an unknown name; empty when nothing is close."""
    close = difflib.get_close_matches(word, list(known), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""
