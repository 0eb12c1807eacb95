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
from helpers.frameworks import files_in_docs, write_files
from helpers.lab import ROOT
from shellproof.adapters.loading import load_adapter, shipped_adapters
from shellproof.guest.api import Result
from shellproof.shell.report.issue import MAX_BODY, MAX_SCRIPT
from shellproof.shell.results.bundle import read_bundle
from shellproof.shell.results.verify import verify_bundle
from shellproof.shell.script.from_bundle import adapter_of, script_of
from shellproof.shell.script_parts import source
from shellproof.shell.script_parts.source import NoScript

OWN_DECLARATION = "format: 1\nname: acme\ndescription: x\npackage: {registry: pypi, name: acme, version: '1.0'}\n"
OWN_ADAPTER = """
import os, signal, subprocess
from pathlib import Path
from parts import runner
from shellproof.guest import api

class Acme(api.Adapter):
    def run(self, command):
        return api.Result("timed-out", runner.run(command, Path(__file__).with_name("how.txt").read_text()))
"""
# A runner that signals only the shell, or the whole group.
OWN_RUNNER = """
import os, signal, subprocess, time

def run(command, how):
    shell = subprocess.Popen(command.text, shell=True, start_new_session=True)
    time.sleep(command.timeout)
    print("started", subprocess.getoutput(f"pgrep -d ' ' -g {shell.pid}"), flush=True)
    getattr(os, how)(shell.pid, signal.SIGKILL)
    return "timed out"
"""
ACME = {"adapter": "acme", "mode": None, "version": "1.0"}
SHIPPED = [
    f"{adapter.label}{mode}"
    for adapter in shipped_adapters()
    for mode in ("", *(f"+{name}" for name in adapter.file.modes))
    if adapter.file.capabilities.platform == "posix"
]


def script(path, own=None):
    bundle = verify_bundle(path)
    return script_of(bundle, adapter_of(bundle, own)).text


def files_in(text):
    namespace = {"__name__": "unpacked"}
    exec(text, namespace)
    return namespace["FILES"]


def assert_complete(text):
    """Each name in the script and its files is defined, and each import of one of its own modules finds its name."""
    files = {name: code for name, code in files_in(text).items() if name.endswith(".py")}
    modules = {name.removesuffix(".py").replace("/", "."): code for name, code in files.items()}
    for name, code in {"repro": text, **modules}.items():
        assert source.undefined_names(code) <= {"__file__"}, name
        for node in ast.walk(ast.parse(code)):
            if isinstance(node, ast.ImportFrom) and (node.module in modules or node.module.startswith("repro_lib")):
                for alias in node.names:
                    is_module = f"{node.module}.{alias.name}" in modules
                    # Only an agent in a terminal gets as far as that import.
                    is_skipped = alias.name == "TerminalUser" and '"pyte"' not in text
                    found = (
                        is_module
                        or is_skipped
                        or not source.undefined_names(f"{modules[node.module]}\n{alias.name}") - {"__file__"}
                    )
                    assert found, f"{name} imports {alias.name}"
    assert not re.search(r"(import|from) shellproof", text)


@pytest.fixture
def own(tmp_path):
    files = {"adapter.yaml": OWN_DECLARATION, "adapter.py": OWN_ADAPTER, "parts/runner.py": OWN_RUNNER}
    return str(write_files(tmp_path / "acme", files | {"how.txt": "kill", "notes.txt": "private"}))


@pytest.mark.parametrize(
    "path", sorted(set(FOLDER.iterdir()) - {sample("controlling-tty")}), ids=lambda path: path.name
)
def test_a_script_opens_with_its_scenario_and_fits_into_an_issue(path):
    text, setup = script(path), read_bundle(path).manifest.setup
    assert_complete(text)
    top = text.partition("DECLARED = ")[0]
    assert "def scenario():" in top and top.count("\n") <= 45 and len(text) <= MAX_SCRIPT
    assert not re.search(r"shellproof|/lab\b|/sandbox|/opt/harness|\{\{\w+\}\}", top)
    assert f"{setup.package}{'@' if setup.capabilities.own_process else '=='}{setup.version}" in top


def test_the_commands_are_plain_and_what_is_unused_is_left_out():
    text = script(sample("timeout-child-pipe"))
    assert 'sleep 100 | cat", timeout=2' in text and "def stop(" not in files_in(text)["adapter.py"]
    assert {"repro_lib/scripted/responses.py"} == files_in(text).keys() & {
        f"repro_lib/{name}.py" for name in ("scripted/responses", "scripted/chat", "adapter_parts/terminal")
    }
    text = script(sample("output-after-kill"))
    assert "answer = harness.stop(" in text and "harness.run(" not in text


@pytest.mark.parametrize("label", SHIPPED)
def test_every_shipped_adapter_gives_a_whole_script(tmp_path, label):
    adapter = load_adapter(label)
    setup = {"adapter": adapter.file.name, "mode": adapter.mode, "version": adapter.wanted_version or "1"}
    text = script(variant(FAILING, tmp_path, shipped=True, **setup))
    assert "sleep 100; true" in text and len(text) <= MAX_SCRIPT
    assert_complete(text)


def test_a_script_takes_the_settings_of_a_later_release_where_that_is_installed(tmp_path):
    old = script(variant(FAILING, tmp_path, adapter="pydantic", mode=None, shipped=True, version="0.36.0"))
    assert re.findall(r'if release >= (.*):\n.*"directory": "(\w+)"', old) == [
        ("[0, 52]", "workspace"),
        ("[0, 81]", "working_dir"),
    ]
    assert_complete(old)
    assert "if release" not in script(sample("cwd-deleted"))


def test_a_script_judges_an_answer_with_the_checks_own_function():
    namespace = {"__name__": "unpacked"}
    exec(text := script(sample("stdin-eof--langchain")), namespace)
    assert "bug=not input_ended(answer, offers_input=False)" in text
    assert [namespace["input_ended"](Result(each, ""), False) for each in ("exited", "timed-out")] == [True, False]


def test_a_users_files_go_in_as_they_are_and_only_where_they_are_named(tmp_path, own):
    key = "sk-ant-api03-" + "Zq3xT9vB" * 11 + "AA"
    Path(own, "parts/runner.py").write_text(f'{OWN_RUNNER}\n# /// script\nAPI_KEY = "{key}"\n')
    text = script(variant(FAILING, tmp_path, **ACME), own)
    files = files_in(text)
    assert files["parts/runner.py"].startswith(OWN_RUNNER) and files["how.txt"] == "kill" and "notes.txt" not in files
    assert key not in text and len(re.findall(r"(?m)^# ///", text)) == 2


@pytest.mark.parametrize(
    ("name", "data", "reason"), [("how.txt", b"\xff", "isn't text"), ("adapter.py", b"(", "can't read")]
)
def test_an_adapters_file_that_cannot_be_carried_is_named(tmp_path, own, name, data, reason):
    Path(own, name).write_bytes(data)
    with pytest.raises(NoScript, match=reason) as refusal:
        script(variant(FAILING, tmp_path, **ACME), own)
    assert name in str(refusal.value)


@pytest.mark.skipif(sys.platform != "linux", reason="scripts read /proc")
def test_a_script_exits_1_for_the_bug_0_without_it_and_2_when_it_breaks(tmp_path, own):
    runs, env = [], {"PATH": "/usr/bin:/bin", "TMPDIR": str(tmp_path)}
    for how in ("kill", "killpg", "neither"):
        Path(own, "how.txt").write_text(how)
        (path := tmp_path / f"{how}.py").write_text(script(variant(FAILING, tmp_path, **ACME), own))
        runs.append(subprocess.Popen([sys.executable, "-IS", path], env=env, stdout=-1, stderr=-3, text=True))
    bug, fixed, _ = (run.communicate(timeout=120)[0] for run in runs)
    assert [run.returncode for run in runs] == [1, 0, 2]
    assert "Expected: " in bug and "still running" in bug and "nothing is left" in fixed
    import psutil

    pids = [int(pid) for pid in re.search("started (.*)", bug)[1].split()]
    started = [psutil.Process(pid) for pid in pids if psutil.pid_exists(pid)]
    assert pids and [each for each in psutil.wait_procs(started, timeout=5)[1] if each.status() != "zombie"] == []
    assert not list(tmp_path.glob("repro-*"))


def test_the_toy_of_the_docs_gets_a_script_that_shows_its_bug(lab, engine, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from bench.scripts import run_script

    toy = str(write_files(tmp_path / "toy", files_in_docs("A whole example")))
    (result,) = lab.run("output-after-kill", toy)
    assert "class Toy" not in Path(result.report).read_text(), "a report must not publish the user's own code"
    status, output = run_script(engine, script(Path(result.bundle), toy), toy)
    assert status == 1 and "it is there 0 time(s): 'timed out'" in output, output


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


heavy = pytest.mark.heavy


@pytest.mark.parametrize(
    ("fixture", "harness", "cause", "remedy"),
    [
        ("controlling-tty", "swe-rex", "timeout --foreground", "setsid -w timeout --foreground"),
        ("kill-own-group", "swe-rex", "; kill 0;", ";"),
        pytest.param("closed-terminal", "codex", "python3 -m http", "timeout 4 python3 -m http", marks=heavy),
        pytest.param("hook-leaves-process", "gemini", "100 &", "100 >/dev/null 2>&1 &", marks=heavy),
        pytest.param("timeout-daemon", "hermes", "start_new_session=True)", "start_new_session=False)", marks=heavy),
    ],
)
def test_a_script_shows_a_failure_only_while_its_cause_is_there(lab, engine, fixture, harness, cause, remedy):
    from bench.scripts import run_script

    (result,) = lab.run(fixture, harness)
    head, start, rest = script(Path(result.bundle)).partition("\nDECLARED = ")
    for scenario, wanted in ((head, 1), (head.replace(cause, remedy, 1), 0)):
        status, output = run_script(engine, scenario + start + rest, harness)
        assert status == wanted, output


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
    text = script(variant(FAILING, tmp_path, fixture=changed, **ACME), own)
    printed = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Name) and node.id == "print"]
    assert not printed and len(re.findall(r"(?m)^# ///", text)) == 2 and "\x1b" not in text


@pytest.mark.parametrize(
    ("bundle", "changes", "reason"),
    [
        (PASSING, {"adapter": "pi", "mode": None, "shipped": True}, "no bug to show"),
        (FAILING, {}, "folder to `report` with -a"),
        (FAILING, {"adapter": "pi", "mode": None, "shipped": True, "version": "1; rm x"}, "could name"),
        (
            FAILING,
            {"adapter": "pi", "mode": None, "shipped": True, "fixture": {"files": {"../x": ""}}},
            "breaks a rule",
        ),
    ],
)
def test_what_cannot_be_a_script_is_refused_with_the_reason(tmp_path, bundle, changes, reason):
    with pytest.raises(NoScript, match=re.escape(reason)):
        script(variant(bundle, tmp_path, **changes))


def test_the_command_writes_a_script_or_exits_2(cli, tmp_path):
    assert cli("report", sample("pager"), "--format", "script", "-o", "repro.py").returncode == 0
    assert (tmp_path / "repro.py").read_text() == script(sample("pager"))
    refused = cli("report", PASSING, "--format", "script", "-o", "none.py")
    assert refused.returncode == 2 and "No script for" in refused.stderr and not (tmp_path / "none.py").exists()


def test_the_report_leads_with_verdict_cause_and_script(cli):
    text = cli("report", sample("stop-detached-server")).stdout
    places = [
        text.index(each)
        for each in ("# FAIL", "**Cause:**", "def scenario", "| Check |", script(sample("stop-detached-server")))
    ]
    assert places == sorted(places)
    html = MarkdownIt("commonmark").enable("table").render(text)
    assert "<code>denied_commands</code> is empty" in html and "\\`" not in text


def test_an_issue_has_the_script_plain_steps_and_the_projects_own_headings(cli):
    text = cli("report", sample("timeout-child-pipe"), "--format", "issue").stdout
    ours, _, labs = text.partition("The lab's own run")
    assert script(sample("timeout-child-pipe")) in ours.partition("<summary>repro.py")[2]
    assert "    /bin/sleep 100 | cat\n" in ours
    assert "def scenario():" in ours and len(text) <= MAX_BODY
    assert "### What steps can reproduce the bug?" in ours and "/lab/workloads" in labs
    assert "/lab/" not in ours


def test_an_issues_steps_name_the_launch_options(cli):
    assert "Start the harness in a terminal." in cli("report", sample("controlling-tty"), "--format", "issue").stdout
    assert "does not follow `cd`" in cli("report", sample("cwd-deleted"), "--format", "issue").stdout


def test_a_script_says_how_to_bring_a_checkout_and_what_a_profile_needs(tmp_path):
    profile = {"profile": {"shell": "zsh", "packages": ["jq"]}}
    bundle = verify_bundle(
        variant(
            FAILING, tmp_path, adapter="pi", mode=None, version="1.0", shipped=True, from_source=True, fixture=profile
        )
    )
    made = script_of(bundle, adapter_of(bundle, None))
    assert "--package=./path/to/source" in made.invocation
    assert "It needs these packages of Debian's: zsh, jq." in made.text
    assert '"SHELL": "/bin/zsh"' in made.head
