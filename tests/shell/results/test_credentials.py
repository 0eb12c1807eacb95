"""No file that the lab writes holds a credential, whichever way it came in."""

import json
import random
import subprocess
import sys
from pathlib import Path

import yaml
from msgspec.structs import replace

from helpers.bundles import FAILING, variant
from helpers.canaries import canaries, find_canaries
from helpers.lab import BROKEN, eventually
from shellproof.sandbox.profile import Profile
from shellproof.shell.results.bundle import read_members
from shellproof.shell.results.verify import verify_bundle

FORMATS = ("md", "issue", "html", "junit", "summary", "json")
TALKATIVE_ADAPTER = """\
import subprocess, sys
from pathlib import Path

from shellproof.guest.api import Adapter, Result


class Talkative(Adapter):
    def run(self, command):
        print((Path(__file__).parent / "log.txt").read_text(), file=sys.stderr, flush=True)
        done = subprocess.run(command.text, shell=True, capture_output=True, text=True)
        return Result("exited", done.stdout, output=done.stdout, exit_code=done.returncode)
"""


def draw_all(cli, folder, *options):
    for format in FORMATS:
        assert cli("report", folder, "--format", format, "-o", folder / f"drawn.{format}", *options).returncode == 0


def spelt_out(value):
    """A command that prints the value, and doesn't hold it."""
    return "printf '" + "".join(f"\\{ord(letter):03o}" for letter in value) + "\\n'"


def test_a_profiles_keys_are_in_no_file_and_its_plain_settings_are(engine, cli, tmp_path):
    values = ["sk-ant-canary0123456789abcdef", "ghp_canary0123456789"]
    (tmp_path / "rc").write_text(f"export GITHUB_TOKEN={values[1]}\nalias ll='ls -l'\n")
    flags = ["--env", f"ANTHROPIC_API_KEY={values[0]}", "--env", "LESS=-R", "--home", ".bashrc=rc"]
    assert cli("run", "output-before-exit", "-a", "reference", *flags, "--out", "out").returncode == 0
    draw_all(cli, tmp_path / "out")
    assert not find_canaries(tmp_path / "out", values)
    (bundle,) = (tmp_path / "out").glob("*.tar.gz")
    assert yaml.safe_load(read_members(bundle)["profile.yaml"]) == {
        "format": 1,
        "env": {"ANTHROPIC_API_KEY": "[secret:ANTHROPIC_API_KEY]", "LESS": "-R"},
        "home": {".bashrc": "export GITHUB_TOKEN=[secret:GITHUB_TOKEN]\nalias ll='ls -l'\n"},
    }


def test_canaries_in_every_way_in_reach_no_file_and_change_no_verdict(engine, cli, tmp_path):
    seed = 1
    ways = ("flag", "profile", "home", "file", "launch", "command", "output", "live", "argv", "check")
    planted = {way: canaries(f"{seed}{way}") for way in ways}
    plain = {way: " ".join(values.values()) for way, values in planted.items()}
    shapeless = "".join(random.Random(seed).choices("abcdefghijklmnopqrstuvwxyz", k=12))
    shown = planted["check"]["GITHUB_TOKEN"]
    commands = [
        'env; env | base64 -w0; cat ~/.bashrc keys.txt; echo "it is $DB_PASSWORD"',
        f"echo {plain['command']}",
        "; ".join(map(spelt_out, [*planted["output"].values(), shown])),
        f"{spelt_out(plain['live'])} | while IFS= read -r a; do echo $a | fold -w9 | while IFS= read -r b; do "
        'printf %s "$b"; sleep 0.01; done; done',
        f"sh -c 'sleep 1; :' sh $({spelt_out(plain['argv'])})",
    ]
    steps = [{"id": f"c{n}", "do": "run", "command": command} for n, command in enumerate(commands)]
    fixture = {
        "format": 1,
        "name": "canaries",
        "level": "extended",
        "contract": "Output comes back.",
        "files": {"keys.txt": plain["file"]},
        "steps": [{"id": "open", "do": "launch", "live": "on", "harness_env": {"OTHERS": plain["launch"]}}, *steps],
        "checks": [
            {"id": "shown", "check": "output-has", "step": "c2", "text": shown},
            {"id": "not-shown", "check": "output-has", "step": "c1", "text": planted["check"]["NPM_TOKEN"]},
        ],
    }
    (tmp_path / "canaries.yaml").write_text(json.dumps(fixture))
    env = {f"MY_{name}": value for name, value in planted["profile"].items()} | {"DB_PASSWORD": shapeless}
    (tmp_path / "profile.yaml").write_text(json.dumps({"format": 1, "env": env}))
    (tmp_path / "rc").write_text("".join(f"export {name}='{value}'\n" for name, value in planted["home"].items()))
    flags = [f"--env=V{n}={value}" for n, value in enumerate(planted["flag"].values())]
    flags += ["--profile", "profile.yaml", "--home", ".bashrc=rc", "--junit", "out/j.xml", "--summary", "out/s.md"]

    done = cli("run", "canaries.yaml", "-a", "reference", *flags, "--out", "out", "--json")

    assert done.returncode == 1, done.stderr
    (result,) = json.loads(done.stdout)["results"]
    assert [check["id"] for check in result["checks"] if check["verdict"] != "pass"] == ["not-shown"]
    (tmp_path / "out" / "stdout.json").write_text(done.stdout)
    draw_all(cli, tmp_path / "out")
    history = verify_bundle(tmp_path / result["bundle"]).history
    live = "".join(event.text for event in history if getattr(event, "kind", "") == "output" and event.step == "c3")
    assert live.count("[secret:") == len(planted["live"])
    (tmp_path / "out" / "live.txt").write_text(live)
    everything = [value for values in planted.values() for value in values.values()]
    assert not find_canaries(tmp_path / "out", [*everything, shapeless])


def test_a_probe_keeps_them_out_of_the_harness_log_and_the_saved_fixture(engine, cli, tmp_path):
    logged, typed = canaries("log"), canaries("typed")
    assert cli("new-adapter", "mine").returncode == 0
    (tmp_path / "mine" / "adapter.py").write_text(TALKATIVE_ADAPTER)
    (tmp_path / "mine" / "log.txt").write_text("\n".join(logged.values()))
    (tmp_path / "out").mkdir()
    done = cli("probe", "-a", "./mine", "echo " + " ".join(typed.values()), "--out", "out", "--save", "out/f.yaml")
    assert done.returncode == 0, done.stderr
    (bundle,) = (tmp_path / "out").glob("*.tar.gz")
    assert read_members(bundle)["harness.log"].count(b"[secret:") == len(logged)
    assert not find_canaries(tmp_path / "out", [*logged.values(), *typed.values()])


def test_the_journal_of_a_killed_run_holds_none(engine, tmp_path):
    values = canaries("journal")
    commands = ["; ".join(map(spelt_out, values.values())), "sleep 60"]
    arguments = ["probe", "-a", "reference", "--timeout", "60", "--out", tmp_path, *commands]
    with subprocess.Popen([sys.executable, "-m", "shellproof", *arguments]) as lab:
        try:
            eventually(lambda: any(b"sleep 60" in path.read_bytes() for path in tmp_path.glob("*.jsonl")))
        finally:
            lab.kill()
    assert not find_canaries(tmp_path, values)


def test_replay_names_what_it_lacks_and_takes_it(lab, cli):
    value = canaries(3)["GITHUB_TOKEN"]
    probe = lab.probe(['echo "${#GITHUB_TOKEN}"'], "reference", profile=Profile(env={"GITHUB_TOKEN": value}))

    def length_seen(done):
        history = verify_bundle(Path(json.loads(done.stdout)["results"][0]["bundle"])).history
        return next(event.output for event in history if getattr(event, "output", ""))

    without = cli("replay", probe.bundle, "--json", "--out", lab.out)
    assert "each gets a stand-in: GITHUB_TOKEN" in without.stderr
    assert length_seen(without) == f"{len('stand-in-for-GITHUB_TOKEN')}\n"
    given = cli("replay", probe.bundle, "--json", "--out", lab.out, "--secret", f"GITHUB_TOKEN={value}")
    assert "stand-in" not in given.stderr and length_seen(given) == "40\n"
    misspelt = cli("replay", probe.bundle, "--secret", "GITHUB_TOKN=x")
    assert misspelt.returncode == 2 and "Did you mean 'GITHUB_TOKEN'" in misspelt.stderr
    assert not find_canaries(lab.out, [value])


def test_a_script_names_what_it_lacks(lab, cli):
    value = canaries(4)["GITHUB_TOKEN"]
    (result,) = lab.run("stop-detached-server", "pydantic", profile=Profile(env={"GITHUB_TOKEN": value}))
    script = cli("report", result.bundle, "--format", "script").stdout
    assert "The credential GITHUB_TOKEN wasn't saved" in script
    assert '"GITHUB_TOKEN": "stand-in-for-GITHUB_TOKEN"' in script and value not in script


def test_a_password_that_is_a_workloads_name_changes_no_verdict(lab):
    profile = Profile(env={f"P{n}_PASSWORD": word for n, word in enumerate(["child", "tree", "exited", "core"])})
    for adapter, verdict in (("reference", "pass"), (f"{BROKEN}+kills-only-shell", "fail")):
        (result,) = lab.run("timeout-process-tree", adapter, profile=profile)
        assert result.verdict == verify_bundle(Path(result.bundle)).result.verdict == verdict


def test_reports_of_a_bundle_from_before_they_were_hidden_hold_none(cli, tmp_path):
    values = canaries(5)

    def printed(events):
        text = " ".join(values.values())
        return [replace(each, raw=text) if hasattr(each, "raw") else each for each in events]

    old = variant(FAILING, tmp_path / "old", fixture={"profile": Profile(env=values)}, history=printed)
    assert find_canaries(old.parent, values)
    for format in FORMATS:
        assert cli("report", old, "--format", format, "-o", f"drawn/{format}").returncode == 0
    assert not find_canaries(tmp_path / "drawn", values)
