"""Reads profiles from files and flags, and checks them. A profile may come from a stranger's bundle."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

import msgspec

from shellproof.load.yaml_file import Where, YamlFile, read_text
from shellproof.model.errors import InputError, suggestion
from shellproof.model.fixture import Fixture
from shellproof.model.profile import NO_PROFILE, Profile, ProfileFile, Shell
from shellproof.resources import FIXTURES

MAX_HOME_FILES = 200
MAX_TEXT_BYTES = 512 * 1024
# Linux starts no program with a longer variable.
MAX_VARIABLE_BYTES = 128 * 1024 - 1
MAX_FILE_NAME_BYTES = 255
MAX_PATH_BYTES = 1000
# Debian's rule for a name. apt would take anything else for an option, a pattern, a file or a request to remove.
_PACKAGE = re.compile(r"[a-z0-9][a-z0-9+.-]{0,98}[a-z0-9+]")
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def shipped_profile_paths() -> dict[str, Path]:
    """The files of the profiles that `--profile NAME` can name."""
    return {path.stem: path for path in sorted((FIXTURES / "profiles").glob("*.yaml"))}


def load_profile(spec: Profile | str | os.PathLike[str] | None) -> Profile:
    """Reads and checks a profile.

    Args:
        spec: A shipped profile's name, the path of a YAML file, a profile that only needs checking, or None.

    Returns:
        The profile, which is empty for None.

    Raises:
        InputError: There is no such profile, or it breaks a rule.
    """
    if spec is None:
        return NO_PROFILE
    if isinstance(spec, Profile):
        return _checked(spec)
    name, shipped = os.fspath(spec), shipped_profile_paths()
    if name not in shipped and not os.path.exists(name):
        hint = suggestion(name, shipped) or f" The shipped profiles: {', '.join(shipped)}."
        raise InputError(f"No profile or profile file is named {name!r}.{hint}")
    file = YamlFile(shipped.get(name, Path(name)))
    profile = NO_PROFILE.overlaid(file.load(ProfileFile))
    for where, cause in profile_problems(profile):
        raise file.error(where, cause)
    return profile


def profile_from_flags(
    spec: str | None,
    shell: Shell | None,
    packages: Sequence[str] | None,
    env: Sequence[str] | None,
    home: Sequence[str] | None,
) -> Profile:
    """The profile of a command line: `--shell`, `--package`, `--env` and `--home` laid over `--profile`.

    Raises:
        InputError: A flag has the wrong form, a file can't be read, or the result breaks a rule.
    """
    flags = Profile(
        shell=shell,
        packages=tuple(packages or ()),
        env=dict(split_pair(text, "--env", "NAME=VALUE") for text in env or ()),
        home=dict(_home_file(text) for text in home or ()),
    )
    return _checked(load_profile(spec).overlaid(flags))


def profile_flags(profile: Profile) -> list[str] | None:
    """The flags that give this profile again. None when that takes a file."""
    for name in shipped_profile_paths():
        if load_profile(name) == profile:
            return ["--profile", name]
    if profile.home:
        return None
    flags = ["--shell", profile.shell] if profile.shell else []
    flags += [word for package in profile.packages for word in ("--package", package)]
    return flags + [word for name, value in profile.env.items() for word in ("--env", f"{name}={value}")]


def with_profile(fixture: Fixture, profile: Profile) -> Fixture:
    """The fixture with `profile` laid over its own. The result is what runs, and what the bundle keeps.

    Raises:
        InputError: The two together break a rule.
    """
    if profile == NO_PROFILE:
        return fixture
    return msgspec.structs.replace(fixture, profile=_checked((fixture.profile or NO_PROFILE).overlaid(profile)))


def profile_problems(profile: Profile) -> Iterator[tuple[Where, str]]:
    """Each rule that the profile breaks, with the place of the fault."""
    for index, package in enumerate(profile.packages):
        if not _PACKAGE.fullmatch(package):
            yield ("packages", index), f"{package[:100]!r} isn't the plain name of a Debian package, such as vim"
    for name, value in profile.env.items():
        if not _VARIABLE.fullmatch(name):
            yield ("env", name), f"{name[:100]!r} isn't the name of an environment variable"
        elif name == "HOME" or name.startswith("SHELLPROOF_"):
            yield ("env", name), f"the lab sets {name} itself"
        elif not _is_text(value) or len(f"{name}={value}".encode()) > MAX_VARIABLE_BYTES:
            yield ("env", name), f"the value of {name} must be UTF-8 text with no NUL, and under 128 KB"
    if len(profile.home) > MAX_HOME_FILES:
        yield ("home",), f"a profile may hold {MAX_HOME_FILES} home files at most"
        return
    yield from _home_problems(profile.home)
    if (
        sum(len(text.encode(errors="replace")) for text in (*profile.env.values(), *profile.home.values()))
        > MAX_TEXT_BYTES
    ):
        yield ("home",), f"the profile's files and variables are over the limit of {MAX_TEXT_BYTES // 1024} KB"


def _home_problems(home: dict[str, str]) -> Iterator[tuple[Where, str]]:
    paths = {name: PurePosixPath(name) for name in home}
    folders = {parent for path in paths.values() if len(str(path)) <= MAX_PATH_BYTES for parent in path.parents}
    for name, path in paths.items():
        # A backslash or a drive would lead out of the home folder in the local sandbox on Windows.
        escapes = path.is_absolute() or ".." in path.parts or re.search(r"\\|^~|^[A-Za-z]:", name)
        if escapes or not path.parts or name.endswith("/") or not _is_text(name):
            yield ("home", name), f"{name[:100]!r} must be a file's path inside the home folder, such as .zshrc"
        elif len(name.encode()) > MAX_PATH_BYTES or any(
            len(part.encode()) > MAX_FILE_NAME_BYTES for part in path.parts
        ):
            yield ("home", name), f"the path {name[:100]!r} is too long"
        elif path in folders:
            yield ("home", name), f"{name!r} is a file, and also the folder of another file"
        elif not _is_text(home[name]):
            yield ("home", name), f"{name!r} must be UTF-8 text with no NUL"


def _is_text(text: str) -> bool:
    return "\0" not in text and text.encode(errors="replace").decode() == text


def _checked(profile: Profile) -> Profile:
    try:
        # A profile that a program made has passed no type check yet.
        profile = msgspec.convert({key: getattr(profile, key) for key in Profile.__struct_fields__}, Profile)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(f"The profile can't be used: {error}") from None
    for _, cause in profile_problems(profile):
        raise InputError(f"The profile can't be used: {cause}.")
    return profile


def split_pair(text: str, flag: str, form: str) -> tuple[str, str]:
    name, separator, value = text.partition("=")
    if not (name and separator):
        raise InputError(f"{flag} takes {form}, not {text!r}.")
    return name, value


def _home_file(text: str) -> tuple[str, str]:
    path, source = split_pair(text, "--home", "PATH=FILE")
    if not source:
        raise InputError(f"--home takes PATH=FILE, and {text!r} names no file.")
    # Most shells don't expand a tilde after the equals sign.
    return path.removeprefix("~/"), read_text(Path(os.path.expanduser(source)), MAX_TEXT_BYTES)
