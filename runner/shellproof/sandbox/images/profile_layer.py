"""The inputs of the image layer that gives a harness a profile's login shell and Debian packages."""

import re

from shellproof.errors import ProfileError
from shellproof.resources import IMAGES
from shellproof.sandbox.profile import DEFAULT_SHELL, Profile

# The base image has these already.
_INSTALLED_SHELLS = {"bash", "dash"}
_NO_SUCH_PACKAGE = re.compile(r"^shellproof: no such package: (.+)$", re.MULTILINE)


def profile_packages(profile: Profile) -> list[str]:
    """The Debian packages to install, with that of the login shell."""
    return sorted({*profile.packages, profile.shell or DEFAULT_SHELL} - _INSTALLED_SHELLS)


def profile_tree(profile: Profile) -> dict[str, bytes]:
    """The installer and its inputs. Names travel as data, and never stand in a Dockerfile or a command."""
    return {
        "build/install.sh": (IMAGES / "profile" / "install.sh").read_bytes(),
        "build/packages": "".join(f"{name}\n" for name in profile_packages(profile)).encode(),
        "build/shell": f"/bin/{profile.shell or DEFAULT_SHELL}".encode(),
    }


def profile_failure(log: str) -> ProfileError | None:
    """The user's mistake that a failed build's log shows, or None when the build broke for another reason."""
    if names := _NO_SUCH_PACKAGE.findall(log):
        return ProfileError(
            f"Debian has no package named {', '.join(map(repr, names))}, which the profile asks for. "
            "Check the spelling. A program's package may have another name: `rg` is in ripgrep."
        )
    return None
