"""The published versions of a package, from the registry's own client and so with the user's mirrors."""

import importlib.util
import json
import re
import shutil
import subprocess
import sys

from shellproof.adapters.declaration import Package
from shellproof.errors import InputError, LabError
from shellproof.sandbox.logs import last_lines

LISTING_SECONDS = 300
# People run numbered builds such as 1.0.64-1, and report faults in them. A longer number is a snapshot's date.
_RELEASE = re.compile(r"[^-]+(-[0-9]{1,4})?")
_BY_HAND = "--versions takes the list by hand."


def published_versions(package: Package) -> list[str]:
    """The releases, in no order, without named pre-releases or platform builds. Raises LabError on failure."""
    if package.registry == "conda-forge":
        raise InputError(f"The lab doesn't list the versions of {package.name} on conda-forge. {_BY_HAND}")
    if package.registry == "npm":
        listed = _ask([shutil.which("npm") or "npm", "view", "--json", "--", package.name, "versions"])
        try:
            versions = json.loads(listed)
        except ValueError:
            raise LabError(f"npm didn't list the versions of {package.name}. {_BY_HAND}") from None
        return [each for each in ([versions] if isinstance(versions, str) else versions) if _RELEASE.fullmatch(each)]
    pip = [sys.executable, "-m", "pip"] if importlib.util.find_spec("pip") else [shutil.which("pip3") or "pip"]
    # The harness runs on the image's Python, not on this one.
    listed = _ask([*pip, "index", "versions", "--ignore-requires-python", "--", package.name])
    if not (line := re.search(r"^Available versions: (.+)$", listed, re.MULTILINE)):
        raise LabError(f"pip didn't list the versions of {package.name}. {_BY_HAND}")
    return line[1].strip().split(", ")


def _ask(argv: list[str]) -> str:
    try:
        done = subprocess.run(
            argv, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=LISTING_SECONDS
        )
    except OSError as error:
        raise LabError(f"Listing versions needs {argv[0]}: {error.strerror}. {_BY_HAND}") from None
    except subprocess.TimeoutExpired:
        raise LabError(f"The registry didn't list versions within {LISTING_SECONDS} s. {_BY_HAND}") from None
    if done.returncode:
        raise LabError(f"Listing versions failed. {_BY_HAND}\n{last_lines(done.stderr, 4)}")
    return done.stdout
