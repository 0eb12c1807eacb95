"""Standalone scripts: what they say, what they refuse, and that they show the bug with none of our code."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from msgspec.structs import replace

from helpers.bundles import FAILING, HOSTILE, PASSING, variant
from helpers.causes import FOLDER, sample
from helpers.lab import ROOT
from shellproof.adapters.loading import shipped_adapters
from shellproof.shell.results.bundle import read_bundle
from shellproof.shell.results.verify import verify_bundle
from shellproof.shell.script import source
from shellproof.shell.script.from_bundle import adapter_of, script_of
from shellproof.shell.script.source import NoScript

OWN_ADAPTER = "format: 1\nname: acme\ndescription: x\npackage: {registry: pypi, name: acme, version: '1.0'}\n"
# A runner that kills only the shell or, with FIXED set, the whole group.
OWN_TEMPLATE = """
def run(command, timeout):
    shell = subprocess.Popen(command, shell=True, start_new_session=True)
    with suppress(subprocess.TimeoutExpired):
        shell.wait(timeout)
    {"1": os.killpg, "": os.kill}[os.environ["FIXED"]](shell.pid, signal.SIGKILL)
    print("started", *running(), flush=True)
    return ""
"""


def script(path, own=None):
    bundle = verify_bundle(path)
    return script_of(bundle, adapter_of(bundle, own)).text


@pytest.fixture
def own(tmp_path):
    (folder := tmp_path / "acme").mkdir()
    (folder / "adapter.yaml").write_text(OWN_ADAPTER)
    (folder / "adapter.py").touch()
    (folder / "script.py.j2").write_text(OWN_TEMPLATE)
    return str(folder)


@pytest.mark.parametrize(
    "path", sorted(set(FOLDER.iterdir()) - {sample("controlling-tty")}), ids=lambda path: path.name
)
def test_a_script_is_short_and_speaks_nowhere_of_the_lab(path):
    text, setup = script(path), read_bundle(path).manifest.setup
    assert not source.undefined_names(text)
    assert not re.search(r"shellproof|/lab\b|/sandbox|/opt/harness|\{\{\w+\}\}", text)
    assert f"{setup.package}{'@' if setup.capabilities.own_process else '=='}{setup.version}" in text
    assert text.count("\n") <= (120 if setup.capabilities.own_process else 85)


def test_the_commands_are_plain_and_unrelated_ones_are_left_out():
    assert '"sleep 100 | cat", timeout=2' in script(sample("timeout-child-pipe"))
    text = script(sample("output-after-kill"))
    assert "answer += stop(job)" in text and "def run(" not in text


@pytest.mark.parametrize(
    "adapter",
    [each for each in shipped_adapters() if (each.folder / "script.py.j2").exists()],
    ids=lambda each: each.label,
)
def test_every_shipped_template_gives_a_script(tmp_path, adapter):
    version = adapter.wanted_version
    setup = {"adapter": adapter.label, "mode": None, "shipped": True, "version": version}
    own_process = replace(
        read_bundle(FAILING).manifest.setup.capabilities, own_process=adapter.file.capabilities.own_process
    )
    text = script(variant(FAILING, tmp_path, capabilities=own_process, **setup))
    assert "sleep 100; true" in text
    # A script about a hang needs the standard library's `wait`.
    assert "def wait(" not in text


@pytest.mark.skipif(sys.platform != "linux", reason="scripts read /proc")
def test_a_script_exits_1_for_the_bug_0_without_it_and_2_when_it_breaks(tmp_path, own):
    (path := tmp_path / "repro.py").write_text(
        script(variant(FAILING, tmp_path, adapter="acme", mode=None, version="1.0"), own)
    )
    runs = [
        subprocess.Popen(
            [sys.executable, "-I", path], env={"PATH": "/usr/bin:/bin", "FIXED": fixed}, stdout=-1, stderr=-3, text=True
        )
        for fixed in ("", "1", "neither")
    ]
    bug, fixed, _ = (run.communicate(timeout=120)[0] for run in runs)
    assert [run.returncode for run in runs] == [1, 0, 2]
    assert "Expected: " in bug and "still running" in bug and "nothing is left" in fixed
    import psutil

    started = [
        psutil.Process(pid) for pid in map(int, re.search("started (.*)", bug)[1].split()) if psutil.pid_exists(pid)
    ]
    assert [each for each in psutil.wait_procs(started, timeout=5)[1] if each.status() != "zombie"] == []


def test_a_real_harnesss_script_shows_the_bug_in_a_container_without_our_code(engine, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from bench.scripts import run_script

    status, output = run_script(engine, script(sample("stop-detached-server")), "pydantic")
    assert status == 1 and "the server still listens" in output, output


def test_a_script_presses_escape_in_a_real_terminal_interface(lab, engine, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from bench.scripts import run_script

    (result,) = lab.run("cancel-detached-child", "pi+tui")
    text = script(Path(result.bundle))
    status, output = run_script(engine, text, "pi")
    assert status == 1 and "still running" in output, output
    # Escape does end a child that stays in the group, so the script can't have failed to press it.
    status, output = run_script(engine, text.replace("setsid -fw ", ""), "pi")
    assert status == 0 and "nothing is left" in output, output


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(['"', "'", "\\", "{", "}", "\n", "{{WORK}}", "a", "\x00", "é"])).map("".join))
def test_a_literal_gives_its_text_back(text):
    assert eval(source.string(text), {"WORK": "{{WORK}}"}) == text
    assert ast.literal_eval(source.string(text, variables=False)) == text


def test_text_from_a_bundle_stays_data(tmp_path, own):
    tricky = (
        '""" + print(1) + """ {print(2)} \\\n'
        + "x" * 90
        + '\n# /// script\n# dependencies = ["other"]\n# ///\n'
        + HOSTILE.replace("\x00", "")
    )
    fixture = read_bundle(FAILING).fixture
    first = replace(fixture.steps[0], command=f"{fixture.steps[0].command} # {{{{workdir}}}} {tricky}")
    changed = {"contract": tricky, "steps": (first, *fixture.steps[1:]), "files": {"a'b": tricky}}
    text = script(variant(FAILING, tmp_path, fixture=changed, adapter="acme", mode=None, version="1.0"), own)
    printed = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Name) and node.id == "print"]
    assert len(printed) == 3 and len(re.findall(r"(?m)^# ///", text)) == 2 and "\x1b" not in text


@pytest.mark.parametrize(
    ("bundle", "changes", "reason"),
    [
        (PASSING, {"adapter": "pi", "mode": None, "shipped": True}, "no bug to show"),
        (FAILING, {}, "name its folder with -a"),
        (FAILING, {"adapter": "reference", "mode": None, "shipped": True}, "has no script.py.j2"),
        (FAILING, {"adapter": "codex", "mode": "sandbox", "shipped": True, "version": "1.0"}, "the mode `sandbox`"),
        (FAILING, {"adapter": "pi", "mode": None, "shipped": True, "version": "1; rm x"}, "published release"),
        (
            FAILING,
            {"adapter": "pi", "mode": None, "shipped": True, "fixture": {"files": {"../x": ""}}},
            "breaks a rule",
        ),
        (sample("controlling-tty"), {}, "uses `terminal`"),
    ],
)
def test_what_cannot_be_a_script_is_refused_with_the_reason(tmp_path, bundle, changes, reason):
    with pytest.raises(NoScript, match=re.escape(reason)):
        script(variant(bundle, tmp_path, **changes))


def test_the_command_writes_a_script_or_exits_2(cli, tmp_path):
    assert cli("report", sample("pager"), "--format", "script", "-o", "repro.py").returncode == 0
    assert (tmp_path / "repro.py").read_text() == script(sample("pager"))
    refused = cli("report", sample("controlling-tty"), "--format", "script", "-o", "none.py")
    assert refused.returncode == 2 and "No script for" in refused.stderr and not (tmp_path / "none.py").exists()


def test_the_report_leads_with_verdict_cause_and_script(cli):
    text = cli("report", sample("stop-detached-server")).stdout
    places = [
        text.index(each) for each in ("# FAIL", "**Cause:**", script(sample("stop-detached-server")), "| Check |")
    ]
    assert places == sorted(places)
    html = MarkdownIt("commonmark").enable("table").render(text)
    assert "<code>denied_commands</code> is empty" in html and "\\`" not in text


def test_an_issue_has_the_script_plain_steps_and_the_projects_own_headings(cli):
    text = cli("report", sample("timeout-child-pipe"), "--format", "issue").stdout
    ours, _, labs = text.partition("The lab's own run")
    assert script(sample("timeout-child-pipe")) in ours and "    sleep 100 | cat\n" in ours
    assert "### What steps can reproduce the bug?" in ours and "/lab/" not in ours and "/lab/workloads" in labs


def test_an_issues_steps_name_the_launch_options(cli):
    assert "Start the harness in a terminal." in cli("report", sample("controlling-tty"), "--format", "issue").stdout
    assert "does not follow `cd`" in cli("report", sample("cwd-deleted"), "--format", "issue").stdout
