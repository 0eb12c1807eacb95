"""Profiles from files, flags and fixtures."""

import re
from pathlib import PurePosixPath, PureWindowsPath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers.lab import ROOT
from shellproof.api import InputError, Profile
from shellproof.load.fixtures import load_fixture
from shellproof.load.profiles import load_profile, profile_flags, profile_from_flags, profile_problems, with_profile

SAMPLE = ROOT / "tests" / "data" / "profiles" / "profile-1.yaml"
FIXTURE = "format: 1\nname: mine\nlevel: core\ncontract: x\nsteps: [{do: run, id: a, command: ls}]\n"


def test_format_1_opens_and_values_stay_text():
    env = {"EDITOR": "vim", "DEBUG": "true", "VERSION": "1.10"}
    assert load_profile(SAMPLE) == Profile(
        shell="zsh", packages=("vim", "jq"), env=env, home={".zshrc": "echo welcome\n"}
    )


def test_the_shipped_profile_has_zsh_and_the_usual_tools():
    developer = load_profile("developer")
    assert (developer.shell, set(developer.packages)) == ("zsh", {"vim", "less", "make", "jq", "openssh-client"})
    assert profile_flags(developer) == ["--profile", "developer"]


def test_flags_lie_over_the_file_and_both_over_the_fixture(tmp_path):
    (rc := tmp_path / "rc").write_bytes(b"\xef\xbb\xbfecho mine\r\n")
    flags = profile_from_flags(str(SAMPLE), "fish", ["jq", "g++"], ["EDITOR=a=b", "EMPTY="], [f"~/.zshrc={rc}"])
    fixture = load_fixture("f.yaml", FIXTURE + "profile: {shell: dash, packages: [make], env: {EDITOR: ed, A: b}}")
    assert with_profile(fixture, flags).profile == Profile(
        shell="fish",
        packages=("make", "vim", "jq", "g++"),
        env={"EDITOR": "a=b", "A": "b", "EMPTY": "", "DEBUG": "true", "VERSION": "1.10"},
        home={".zshrc": "echo mine\n"},
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("shell: zhs", ":2: shell: unknown value 'zhs'"),
        ("pakages: [vim]", ":2: unknown key 'pakages'. Did you mean 'packages'?"),
        ("packages:\n- vim\n- 'jq; id'", ":4: 'jq; id' isn't the plain name"),
        ("env: {A-B: c}", ":2: 'A-B' isn't the name"),
        ("env: {HOME: /}", ":2: the lab sets HOME"),
        ("home:\n  ../x: y", ":3: '../x' must be a file's path inside the home folder"),
        ("home:\n  a: y\n  a/b: z", ":3: 'a' is a file, and also the folder"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(tmp_path, text, message):
    (path := tmp_path / "p.yaml").write_text(f"format: 1\n{text}\n")
    with pytest.raises(InputError, match=re.escape(f"{path}{message}")):
        load_profile(path)


@pytest.mark.parametrize(
    "name", ["-oAPT::X=1", "./x.deb", "vim=2:9", "vim/sid", "git-", "vim*", "?name(x)", "a b", "vim\n"]
)
def test_only_plain_package_names_pass(name):
    with pytest.raises(InputError, match="plain name of a Debian package"):
        load_profile(Profile(packages=(name,)))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("develper", None, None, None, None), "Did you mean 'developer'"),
        ((None, None, None, ["EDITOR"], None), "--env takes NAME=VALUE"),
        ((None, None, None, None, [".zshrc"]), "--home takes PATH=FILE"),
        ((None, None, None, None, [".zshrc=nowhere"]), "nowhere: can't read it"),
    ],
)
def test_bad_flags_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        profile_from_flags(*arguments)


def test_a_fixture_with_a_bad_profile_is_refused_with_its_line():
    with pytest.raises(InputError, match=r"f\.yaml:8: '/etc/passwd' must be"):
        load_fixture("f.yaml", FIXTURE + "profile:\n  home:\n    /etc/passwd: x\n")


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(["..", ".", "/", "\\", "a", "~", "C:", "\0"]), max_size=6).map("".join))
def test_no_accepted_home_path_leaves_the_home_folder(path):
    if not list(profile_problems(Profile(home={path: ""}))):
        for home in (PurePosixPath("/sandbox/home"), PureWindowsPath("D:/sandbox/home")):
            assert home in (home / path).parents
            assert ".." not in (home / path).parts
