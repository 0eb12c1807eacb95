"""Knows the files that the lab itself writes, which are no part of a source or of an adapter wherever they lie."""

import contextlib
import os
import re
from pathlib import Path

HEAD_BYTES = 1024
_RESULT_NAME = re.compile(r".+--.+--[0-9a-f]{8}\.(tar\.gz|md|unfinished\.jsonl)|plan-[0-9a-f]{12}\.json")
# The user chooses the names of these: JUnit XML, a job summary, a baseline, a JSON document and the page.
_BEGINNINGS = (
    rb'<\?xml [^>]*>\s<testsuites name="shellproof"',
    rb"## shellproof\s+\| Harness \|",
    rb"# Known failures, check by check\. `shellproof",
    rb'\{\s+"format": 1,\s+"results": \[(\],\s+"rates"|\s+\{\s+"verdict")',
    rb'\{\s+"format": 1,\s+"(steps|probes)": \[\s+\{.*"command":.*"outcome":',
    rb"<!doctype html>.*<title>shellproof: ",
)


def is_own_output(path: Path) -> bool:
    """Whether an earlier command wrote this file, or this one prints to it. Raises OSError if it can't be read."""
    if _RESULT_NAME.fullmatch(path.name):
        return True
    with path.open("rb") as file:
        for descriptor in (1, 2):
            with contextlib.suppress(OSError):
                if descriptor != file.fileno() and os.path.sameopenfile(descriptor, file.fileno()):
                    return True
        return re.match(b"|".join(_BEGINNINGS), file.read(HEAD_BYTES), re.DOTALL) is not None
