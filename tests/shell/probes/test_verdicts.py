"""A probe's verdict on real runners: by the plain shell and by what the host sees."""

import json
import shutil
from pathlib import Path

import pytest
import yaml
from bench.ordinary import SESSIONS, is_confirmed
from bench.runner_variants import with_defect, write_variants
from bench.scripts import run_script

from helpers.lab import BROKEN, CORRECT, ROOT, failed_checks
from shellproof.api import InputError, Lab, Profile
from shellproof.guest.common.text import SESSION_ENDED
from shellproof.shell.history import FilesListed
from shellproof.shell.logs.reading import LoggedCall, SessionLog
from shellproof.shell.probes.logged import commands_of
from shellproof.shell.probes.program import probe_fixture
from shellproof.shell.results.bundle import read_members
from shellproof.shell.results.verify import verify_bundle

WRAPS = [
    (
        "adapter.py",
        '        if self.launch.cwd == "isolated":\n',
        "        rc = os.path.expanduser('~/.runnerrc')\n"
        "        if os.path.exists(rc) and 'wrap' in open(rc).read().split():\n"
        "            command = dataclasses.replace(command, text=f'({command.text}) || exit')\n"
        '        if self.launch.cwd == "isolated":\n',
    )
]


@pytest.fixture
def wrapping(tmp_path):
    """With `wrap` in ~/.runnerrc, it runs a command before `||`, where `set -e` does nothing."""
    write_variants(tmp_path / "variants", {"wraps": with_defect(WRAPS)})
    return f"{tmp_path / 'variants'}+wraps"


def test_a_leak_after_a_timeout_fails_with_its_cause_and_a_script(cli, lab):
    done = cli(
        "probe", "-a", f"{BROKEN}+kills-only-shell", "--timeout", "1", "sleep 60 | cat", "--json", "--out", lab.out
    )
    result = json.loads(done.stdout)["result"]
    failed = {each["id"]: each["cause"]["id"] for each in result["checks"] if each["verdict"] == "fail"}
    assert (done.returncode, failed) == (1, {"after-1-gone": "only-shell-signalled"})
    assert 'harness.run("sleep 60 | cat"' in Path(result["script"]).read_text()
    assert verify_bundle(Path(result["bundle"])).result.verdict == "fail"


def test_output_status_and_files_are_held_against_the_plain_shell_and_shrunk(cli, lab, wrapping, tmp_path):
    (rc := tmp_path / "rc").write_text("colour\nwrap\nbell\n")
    commands = ["date +%N", "echo first; set -e; false; echo late | tee made"]
    options = ["--home", f".runnerrc={rc}", "--env", "OTHER=1", "--save", tmp_path / "kept.yaml"]
    done = cli("probe", "-a", wrapping, *commands, *options, "--shrink", "--json", "--out", lab.out)
    document = json.loads(done.stdout)
    failed = {each["id"]: each for each in document["result"]["checks"] if each["verdict"] == "fail"}
    assert failed.keys() == {"command-2-status", "command-2-output", "same-files"}
    assert failed["command-2-output"]["sides"]["harness"][:2] == ["first", "late"]
    shrunk = document["shrunk"]
    assert len(shrunk["commands"]) == 1 and shrunk["commands"][0].startswith("set -e; false;")
    assert yaml.safe_load(Path(shrunk["fixture"]).read_text())["profile"] == {"home": {".runnerrc": "wrap\n"}}
    assert [each.verdict for each in lab.run(tmp_path / "kept.yaml", ["reference", wrapping])] == ["pass", "fail"]


def test_what_differs_from_run_to_run_passes_on_a_runner_of_another_design(lab):
    commands = ["date +%s%N; echo $$", "mktemp ./a.XXXXXX", "env", "ps aux", "echo b >&2; printf a; exit 3"]
    assert lab.probe(commands, f"{CORRECT}+spooling").result.verdict == "pass"


@pytest.mark.heavy
@pytest.mark.parametrize("session", sorted(SESSIONS.keys() - {"builds"}))
@pytest.mark.parametrize("design", ["late-kill", "spooling"])
def test_ordinary_commands_pass_on_a_correct_runner(lab, design, session):
    assert failed_checks(lab.probe(SESSIONS[session], f"{CORRECT}+{design}", timeout=30).result) == set()


def test_a_workspace_is_a_copy_without_ignored_files_and_stays_out_of_the_bundle(lab, tmp_path):
    (project := tmp_path / "project").mkdir()
    for name, text in {
        ".gitignore": "built\n",
        "built": "",
        ".env": "A=1",
        "run.sh": "#!/bin/sh\n# private words\nls -A\n",
    }.items():
        (project / name).write_text(text)
    (project / "run.sh").chmod(0o755)
    probe = lab.probe(["./run.sh; rm run.sh"], "reference", workspace=project)
    assert (probe.result.verdict, probe.steps[0].output) == ("pass", ".gitignore\nrun.sh\n")
    assert (project / "run.sh").exists()
    assert not any(
        b"private words" in data or bytes(project) in data for data in read_members(Path(probe.bundle)).values()
    )
    with pytest.raises(InputError, match="--workspace"):
        lab.run([verify_bundle(Path(probe.bundle)).fixture])


def test_a_logs_calls_are_sent_as_they_were(lab):
    calls = (
        LoggedCall("mkdir /home/me/app/sub /home/me/app-old 2>/dev/null; ls", 5, batch=1),
        LoggedCall("sleep 600", "default", background=True, batch=2),
        LoggedCall("pwd; sleep 0.5 # here", "default", workdir="sub", batch=3),
        LoggedCall("sleep 600", 1, batch=3),
    )
    log = SessionLog("reference", None, "/home/me/app", calls, ())
    assert commands_of(log)[0].startswith("mkdir /sandbox/work/sub /home/me/app-old")
    [probe] = lab.probe_log(log)
    assert [step.outcome for step in probe.steps] == ["exited", "still-running", "exited", "timed-out"]
    assert (probe.result.verdict, probe.steps[2].output, probe.overlapped) == ("pass", "/sandbox/work/sub\n", True)


def test_a_real_log_is_shown_before_it_runs(cli, lab):
    log = min((ROOT / "tests" / "data" / "logs" / "pi-1.9.1").rglob("*.jsonl"))
    done = cli("probe", "--from-log", log, "-a", "reference", "--timeout", "1", "--out", lab.out)
    assert "is a log of pi" in done.stderr and "These calls will run" in done.stderr
    assert (done.returncode, "PASS" in done.stdout) == (0, True)


def test_outside_docker_a_command_runs_only_once(tmp_path):
    lab = Lab(out=tmp_path / "results", sandbox="local")
    result = lab.probe([f"echo ran >>{tmp_path / 'count'}"], "reference").result
    assert (tmp_path / "count").read_text() == "ran\n"
    assert {each.verdict for each in result.checks if each.id.startswith("command-1")} == {"unsupported"}
    with pytest.raises(InputError, match="needs Docker"):
        lab.probe(["true"], "reference", shrink=True)


def test_by_design_covers_a_probe_by_its_cause(lab, tmp_path):
    folder = shutil.copytree(BROKEN, tmp_path / "adapter")
    entry = {"fixture": "timeout-process-tree", "checks": ["tree-gone"], "cause": "only-shell-signalled"}
    with (folder / "adapter.yaml").open("a") as file:
        yaml.dump({"by_design": [entry | {"why": "It is so.", "source": "The manual"}]}, file)
    assert lab.probe(["sleep 60 | cat"], f"{folder}+kills-only-shell", timeout=1).result.by_design


@pytest.mark.parametrize(
    ("edit", "fixture"),
    [
        (("exit_code = status if", "exit_code = status % 2 if"), probe_fixture(["(exit 3)"], 20)),
        (
            ("job.done.wait(timeout)", "job.done.wait(timeout if timeout != 1234.567 else 0)"),
            probe_fixture(["sleep 0.2"], 1234.567),
        ),
    ],
)
def test_a_script_shows_its_failure_where_we_are_not_installed(lab, engine, tmp_path, edit, fixture):
    write_variants(folder := tmp_path / "variants", {"faulty": with_defect([("adapter.py", *edit)])})
    faulty = shutil.copytree(folder / "faulty", tmp_path / "faulty")
    shutil.copy(ROOT / "images" / "reference" / "adapter.yaml", faulty)
    script = Path(lab.run([fixture], faulty)[0].script).read_text()
    status, output = run_script(engine, script, "reference")
    assert status == 1, output


def test_by_design_can_cover_only_some_commands(lab):
    probes = [lab.probe([each], "claude-code") for each in ("echo a | grep b", "set -e; false; echo on")]
    assert [(each.result.verdict, each.result.by_design) for each in probes] == [("fail", True), ("fail", False)]


def test_a_cache_that_is_written_at_the_exit_is_no_pile_of_temporary_files(lab, tmp_path):
    caches = "    def close(self) -> None:\n        [__import__('tempfile').mkdtemp() for _ in range(30)]\n"
    write_variants(
        tmp_path / "variants", {"caches": with_defect([("adapter.py", "    def close(self) -> None:\n", caches)])}
    )
    (result,) = lab.run("no-temporary-files", f"{tmp_path / 'variants'}+caches")
    before, *_, after = (each.temporary for each in verify_bundle(Path(result.bundle)).evidence().all(FilesListed))
    assert (result.verdict, after - before) == ("pass", 30)


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("adapter", "command", "options", "cause"),
    [
        ("claude-code@2.1.358", "set -e; false; echo unreachable", {}, "failure-hidden"),
        ("claude-code@2.1.358", "echo x >/dev/stderr; echo y >/dev/stdout; echo z", {}, "output-lost"),
        ("claude-code@2.1.29", 'echo "at $HOME" | tr a-z A-Z', {}, "output-changed"),
        ("claude-code@2.1.358", 'echo "at $HOME" | tr a-z A-Z', {}, None),
        ("opencode@1.18.30", "sleep 20 & echo started", {"timeout": 4}, "pipe-held"),
        ("copilot@1.0.12", "echo ok", {"profile": Profile(env={"PS0": "x"})}, "end-unnoticed"),
        ("gemini@0.22.4", "echo ok", {}, None),
        ("qwen@0.15.10", "echo ok", {}, None),
    ],
)
def test_a_public_report_gets_its_verdict_and_a_script_that_shows_it(lab, adapter, command, options, cause):
    probe = lab.probe([command], adapter, **options)
    assert (probe.result.verdict, [each.id for each in probe.result.causes[:1]]) == (
        ("fail", [cause]) if cause else ("pass", [])
    )
    assert not cause or is_confirmed(verify_bundle(Path(probe.bundle)), probe.result.failures[0])


@pytest.mark.heavy
def test_a_command_that_never_ends_and_has_no_timeout_is_no_hang_and_hides_no_earlier_fault(lab, wrapping):
    declared = Path(wrapping.partition("+")[0], "adapter.yaml")
    declared.write_text(declared.read_text().replace("default_timeout: 120", "default_timeout: never"))
    options = {"timeout": "default", "profile": Profile(home={".runnerrc": "wrap"})}
    assert lab.probe(["sleep 600"], wrapping, **options).result.verdict == "unsupported"
    assert failed_checks(lab.probe(["set -e; false; true", "sleep 600"], wrapping, **options).result) == {
        "command-1-status"
    }


def test_a_job_that_rightly_ran_on_during_an_earlier_wait_gets_its_time_after_the_exit(lab):
    # It ends a second after the harness, as under a watchdog.
    job = "(while kill -0 $PPID; do sleep 0.1; done; exec sleep 1) >/dev/null 2>&1 & sleep 0.3"
    result = lab.probe([job, "true", "sleep 60 | cat"], f"{BROKEN}+kills-only-shell", timeout=1).result
    assert failed_checks(result) == {"after-3-gone"}


SHOWS_THE_START_AGAIN = [
    (
        "adapter.py",
        'json.dumps({"job": command.id}), job=command.id)',
        '"", "first\\n", job=command.id)',
    ),
    (
        "adapter.py",
        "    def poll(self, job: str) -> Result:\n",
        "    seen = 0\n\n"
        "    def poll(self, job):\n"
        "        whole = self.whole(job)\n"
        "        new, self.seen = whole.output[self.seen :], len(whole.output)\n"
        "        return dataclasses.replace(whole, output=new)\n\n"
        "    def whole(self, job):\n",
    ),
]
POLLED_TWICE = """\
format: 1
name: polled-twice
level: extended
contract: A job's output is whole.
steps:
  - {do: start, id: job, command: "echo first; {{gate}} job-{{nonce}} go; echo last"}
  - {do: look, id: up, alive: [job]}
  - {do: poll, id: early, job: job}
  - {do: touch, id: go, path: go}
  - {do: poll, id: late, job: job, until_ended: true}
checks:
  - {check: same-output, id: whole, step: late}
"""


def test_polls_that_show_the_start_s_output_again_have_lost_nothing(lab, tmp_path):
    write_variants(tmp_path / "variants", {"again": with_defect(SHOWS_THE_START_AGAIN)})
    (fixture := tmp_path / "polled-twice.yaml").write_text(POLLED_TWICE)
    assert lab.run(fixture, f"{tmp_path / 'variants'}+again")[0].verdict == "pass"


def test_an_ignored_sigpipe_and_a_missed_last_line_have_causes_of_their_own(lab, tmp_path):
    edit = ("keeper.py", "[signal.SIGPIPE, signal.SIGXFSZ]", "[signal.SIGXFSZ]")
    write_variants(tmp_path / "variants", {"sigpipe": with_defect([edit])})
    piped = lab.probe(["yes | head -n 1"], f"{tmp_path / 'variants'}+sigpipe").result
    unfinished = lab.probe(["printf a"], f"{BROKEN}+needs-a-newline", timeout=1).result
    assert (piped.causes[0].id, unfinished.causes[0].id) == ("sigpipe-ignored", "no-final-newline")


def test_a_cut_that_an_earlier_answer_about_the_job_announced_is_no_loss(lab, tmp_path):
    printing = POLLED_TWICE.replace("echo first;", "seq 3000;").replace("; echo last", "")
    (fixture := tmp_path / "polled-twice.yaml").write_text(printing)
    assert lab.run(fixture, f"{CORRECT}+spooling")[0].verdict == "pass"


@pytest.mark.parametrize(("words", "verdict"), [("Busy.", "fail"), (f"No. {SESSION_ENDED}", "pass")])
def test_a_refusal_that_ended_the_session_is_not_held_against_a_later_command(lab, tmp_path, words, verdict):
    start = "        try:\n            return self.execute(command)"
    edit = (
        "adapter.py",
        start,
        f"        if command.text != 'true':\n            raise HarnessRefused({words!r})\n{start}",
    )
    write_variants(tmp_path / "variants", {"declines": with_defect([edit])})
    (fixture := tmp_path / "next.yaml").write_text(
        "format: 1\nname: next\nlevel: extended\ncontract: It runs.\n"
        "steps: [{do: run, id: first, command: 'true'}, {do: run, id: next, command: echo, must_run: true}]\n"
        "checks: [{check: same-ending, id: runs, step: next}]\n"
    )
    assert lab.run(fixture, f"{tmp_path / 'variants'}+declines")[0].verdict == verdict
