"""A profile in a real sandbox: what the harness gets, what is missing, and what blocks its start."""

import json
import shlex
import tarfile
from pathlib import Path

import msgspec
import pytest
from bench.runner_variants import run_all

from helpers.frameworks import write_files
from shellproof.api import InputError, Lab, Profile
from shellproof.shell.results.verify import verify_bundle
from shellproof.shell.run.replay import replay_job
from shellproof.shell.session import slow_start

SHOW = 'echo "$SHLVL $TERM $SHELL $USER $GREETING"; cat ~/.config/note'
MINE = Profile(env={"GREETING": "hi there"}, home={".config/note": "from `home` <b>\n"})
# It waits at its start while ~/block exists, or always when its settings say so.
BLOCKING = {
    "adapter.yaml": """
format: 1
name: blocking
description: x
modes: {always: {settings: {fail: true}}, gives-up: {settings: {fail: false}}}
""",
    "adapter.py": """
import os, time
from shellproof.guest.api import Adapter

class Blocking(Adapter):
    def __init__(self, launch):
        if os.path.exists(os.path.expanduser("~/block")):
            time.sleep(5 if launch.settings else 600)
            raise RuntimeError("waited too long")
        if launch.settings.get("fail"):
            raise RuntimeError("never starts")
""",
}


@pytest.mark.parametrize("sandbox", ["docker", "local"])
def test_the_harness_gets_a_terminals_environment_and_the_profile(engine, tmp_path, sandbox):
    probe = Lab(out=tmp_path, sandbox=sandbox).probe([SHOW], "reference", profile=MINE)
    level, rest = probe.steps[0].output.split(" ", 1)
    assert int(level) >= 1
    assert rest == "xterm-256color /bin/bash lab hi there\nfrom `home` <b>\n"


def test_a_profile_is_in_the_bundle_and_the_report_and_is_replayed(lab, cli, tmp_path):
    probe = lab.probe([SHOW + "; getent passwd lab"], "reference", profile=MINE.overlaid(Profile(shell="dash")))
    assert probe.steps[0].output.endswith(":/bin/dash\n")
    assert "from `home` <b>" in Path(probe.result.report).read_text()
    bundle = verify_bundle(Path(probe.bundle))
    (again,) = run_all([replay_job(bundle, None, None, print)], lab.out)
    assert probe.steps[0].output in [getattr(each, "output", "") for each in verify_bundle(Path(again.bundle)).history]
    with tarfile.open(probe.bundle) as archive:
        (name,) = (name for name in archive.getnames() if name.endswith("/profile.yaml"))
        (tmp_path / "profile.yaml").write_bytes(archive.extractfile(name).read())
    command, *arguments = shlex.split(bundle.manifest.reproduce, comments=True)[1:]
    assert json.loads(cli(command, "--json", *arguments).stdout)["steps"][0]["output"] == probe.steps[0].output
    for bad in (Profile(packages=("-oDpkg::Pre-Invoke::=id",)), Profile(home={"../x": ""})):
        strangers = msgspec.structs.replace(bundle, fixture=msgspec.structs.replace(bundle.fixture, profile=bad))
        with pytest.raises(InputError, match="can't be run: profile"):
            replay_job(strangers, None, None, print)


def test_a_shipped_fixture_is_reproduced_with_its_flags(lab):
    (result,) = lab.run("output-before-exit", profile=Profile(env={"A": "b c"}))
    line = verify_bundle(Path(result.bundle)).manifest.reproduce
    assert line == "shellproof run output-before-exit -a reference --env 'A=b c'"


@pytest.mark.parametrize("profile", [Profile(shell="zsh"), Profile(packages=("vim",))])
def test_the_local_sandbox_refuses_what_it_cannot_give(tmp_path, profile):
    with pytest.raises(InputError, match="local sandbox can't give"):
        Lab(out=tmp_path, sandbox="local").probe(["true"], "reference", profile=profile)


@pytest.mark.parametrize(
    ("command", "profile", "named"),
    [
        ("true", Profile(env={"SHELL": "/bin/zsh"}), "--shell zsh"),
        ("true", Profile(env={"EDITOR": "vim -f"}), "$EDITOR names vim"),
        ("true", Profile(home={"a.json": '{"mcpServers": {"a": {"command": "uvx"}}}'}), "~/a.json names uvx"),
        ("jq . | cat", None, "program jq"),
        ("bash -c 'make all'", None, "program make"),
        ("git init -q . && git -c user.name=a -c user.email=a@b commit --allow-empty", None, "--package vim"),
    ],
)
def test_a_missing_program_is_an_error(lab, command, profile, named):
    result = lab.probe([command], "reference", profile=profile).result
    assert result.verdict == "error"
    assert named in result.reason


def test_a_program_that_is_there_or_a_function_is_not_missing(lab):
    commands = ["PATH=/nowhere; ls", "greet() { :; }", "greet", "echo 'x: command not found'", "touch tool", "tool"]
    probe = lab.probe(commands, "reference")
    assert ([step.exit_code for step in probe.steps], probe.result.verdict) == ([127, 0, 127, 0, 0, 127], "pass")


@pytest.mark.parametrize(("mode", "verdict"), [("", "fail"), ("+gives-up", "fail"), ("+always", "error")])
def test_a_blocked_start_fails_only_when_it_works_without_the_profile(lab, tmp_path, monkeypatch, mode, verdict):
    monkeypatch.setattr(slow_start, "FIRST_WAIT_SECONDS", 0.5)
    monkeypatch.setattr(slow_start, "SECOND_WAIT_SECONDS", 30 if mode else 0.5)
    adapter = write_files(tmp_path / "blocking", BLOCKING)
    (result,) = lab.run("output-before-exit", f"{adapter}{mode}", profile=Profile(home={"block": ""}))
    assert verify_bundle(Path(result.bundle)).result.verdict == verdict
    assert ("without the profile it starts in" in result.reason) == (verdict == "fail")


@pytest.mark.heavy
def test_a_misspelt_package_is_named(cli, engine):
    # apt itself would read the second name as a pattern, and install vim.
    done = cli("probe", "-a", "reference", "--package", "vimm", "--package", "v.m", "--package", "jq", "true")
    assert done.returncode == 2
    assert "no package named 'v.m', 'vimm'," in done.stderr


@pytest.mark.heavy
def test_an_agent_uses_the_developers_shell_and_tools(lab):
    probe = lab.probe(
        ["echo $ZSH_VERSION; whence -w mkcd; which vim less make jq ssh"], "claude-code", profile="developer"
    )
    version, function, *tools = probe.steps[0].output.splitlines()
    assert (version[:2], function, len(tools)) == ("5.", "mkcd: function", 5)
