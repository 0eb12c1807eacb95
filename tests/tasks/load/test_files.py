"""Task files, agent types, scripts, .env and records, with no Docker."""

import re
import shutil
from pathlib import Path

import pytest

from helpers.lab import ROOT
from helpers.tasks import CANARY, EXAMPLE, write_files, write_task
from shellproof.adapters.loading import shipped_adapter_folders
from shellproof.errors import InputError
from shellproof.tasks.load.agent_type import shipped_agent_folders
from shellproof.tasks.load.loading import load_task
from shellproof.tasks.load.setup import Options, make_setup
from shellproof.tasks.record import read_record

SAMPLE = ROOT / "tests/data/tasks/run-format-1"


@pytest.fixture(autouse=True)
def bare_host(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("STANDIN_KEY", "VIX_SOURCE", "UNSET"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("ANTHROPIC_API_KEY", CANARY)


def setup_of(text, **options):
    Path("t.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return make_setup(load_task(Path("t.yaml")), Options(**options))


def test_the_defaults():
    setup = setup_of("test_id: 7")
    proxy = setup.task.file.proxy
    assert (setup.name, setup.image.adapter.version, setup.network) == ("claude-code", "latest", "open")
    assert (proxy.listen_host, proxy.listen_port, proxy.web_port) == ("127.0.0.1", 58000, 8099)
    assert (setup.origin, proxy.flow_filename, setup.task.repository) == ("https://api.anthropic.com", "cc.flow", None)


@pytest.mark.parametrize(("name", "kind"), [("copilot", "copilot"), ("mine", "claude-code")])
def test_an_entry_without_a_type_goes_by_its_name(name, kind):
    setup = setup_of(f"test_id: t\nagents:\n  {name}: {{version: pinned}}", model_script=EXAMPLE / "script.yaml")
    assert setup.agent.name == kind


def test_a_file_in_the_shape_of_vix_evals_as_windows_saves_it():
    text = """\
test_id: task9_MixedCase
languages: [swift, rust, python, typescript, pnpm]
description: >
    Folded text → with arrows.
  
repository:
  url: https://example.invalid/some/repo
  commit: 1234e56
agents:
  claude-code:
    type: claude-code
    version: 1.10
  vix:
    type: vix
    version: latest
environment:
  extra_env: {PORT: 080, FLAG: yes, EMPTY: , KEY: "${ANTHROPIC_API_KEY}", LITERAL: "$${HOME} $HOME"}
"""  # noqa: W293
    setup = setup_of(text.replace("\n", "\r\n").encode("utf-8-sig"), agent="claude-code")
    assert (setup.task.repository.commit, setup.image.adapter.version, len(setup.image.layers)) == (
        "1234e56",
        "1.10",
        5,
    )
    env = setup.env(setup.values("http://proxy"))
    wanted = {"PORT": "080", "FLAG": "yes", "EMPTY": "", "KEY": setup.dummy_key, "LITERAL": "${HOME} $HOME"}
    assert env.items() >= wanted.items()
    assert CANARY not in str(env)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("agent: {}\nagents: {a: {}}", {}, "t.yaml:3: give `agent` or `agents`, not both"),
        ("agents: {a: {}, b: {}}", {}, "t.yaml:2: there are several agents; choose one with --agent: a, b"),
        ("agents: {copilot: {}}", {"agent": "copilto"}, "Did you mean 'copilot'?"),
        ("agents: {../up: {}}", {}, "t.yaml:2: '../up' can't name a results folder"),
        ("agent:\n  type: claude", {}, "t.yaml:3: unknown agent type 'claude'. Did you mean 'claude-code'?"),
        ("agent: {version: --evil}", {}, "t.yaml:2: '--evil' isn't a version"),
        ("agent: {type: vix}", {}, "--agent-source, `source:` or VIX_SOURCE"),
        ("workspace: w\nrepository: {url: r}", {}, "t.yaml:2: give `repository` or `workspace`, not both"),
        ("languages:\n- python\n- cobol", {}, "t.yaml:4: there is no toolchain for 'cobol'"),
        ("languages: ['apt:x; true']", {}, "write languages/"),
        ("proxy: {flow_filename: ../x}", {}, "must be a plain file name"),
        ("proxy: {flow_filename: changes.diff}", {}, "must be a plain file name"),
        ("proxy: {target: 'https://u:p@example.invalid'}", {}, "t.yaml:2: proxy.target"),
        ("proxy: {web_port: 70000}", {}, "t.yaml:2: proxy.web_port"),
        ("proxy: {enabled: false}\nnetwork: model-only", {}, "needs the proxy"),
        ("environment: {extra_env: {A: '${UNSET}'}}", {}, "t.yaml:2: A needs ${UNSET}"),
        ("", {"prompt": " "}, "The prompt is empty"),
        ("", {"replay": Path("none.flow")}, "none.flow: no such file"),
        ("", {"settings": Path("none")}, "none: no such folder"),
    ],
)
def test_a_bad_task_is_refused_with_its_cause(text, options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        setup_of(f"test_id: t\n{text}", **options)


@pytest.mark.parametrize(
    ("turn", "message"),
    [
        ("{}", "a turn takes one of"),
        ("{run: ls, tool: Read}", "a turn takes one of"),
        ("{write: {path: a}}", "either `content` or `from`"),
        ("{write: {path: a, from: gone}}", "can't read gone"),
        ("{rum: ls}", "Did you mean 'run'?"),
    ],
)
def test_a_bad_script_is_refused_with_its_line(turn, message):
    Path("s.yaml").write_text(f"turns:\n- say: Hi\n- {turn}\n")
    with pytest.raises(InputError, match=rf"s\.yaml:3: .*{re.escape(message)}"):
        setup_of("test_id: t", model_script=Path("s.yaml"))


def test_the_key_comes_from_the_environment_and_then_from_dotenv(tmp_path, monkeypatch):
    task = load_task(write_task(tmp_path / "task", "http://127.0.0.1:1"))
    write_files(tmp_path, {"task/.env": "STANDIN_KEY=\n"})
    with pytest.raises(InputError, match="No API key: set STANDIN_KEY"):
        make_setup(task, Options())
    write_files(tmp_path, {".env": '\ufeffexport STANDIN_KEY="from$file" # mine\r\n'})
    assert make_setup(task, Options()).key == "from$file"
    monkeypatch.setenv("STANDIN_KEY", "from-env")
    assert make_setup(task, Options()).key == "from-env"


def test_a_bad_dotenv_line_is_named_but_not_quoted(tmp_path):
    write_files(tmp_path, {".env": f'A=1\n\nSTANDIN_KEY="{CANARY}\n'})
    with pytest.raises(InputError, match=r"\.env:3: expected NAME=value") as refusal:
        make_setup(load_task(write_task(tmp_path, "http://127.0.0.1:1")), Options())
    assert CANARY not in str(refusal.value)


@pytest.mark.parametrize("name", sorted(shipped_agent_folders().keys() & shipped_adapter_folders().keys()))
def test_a_script_needs_no_key_and_gives_no_network(name):
    options = Options(agent=name, prompt="-{url} $(x)", model_script=EXAMPLE / "script.yaml")
    setup = make_setup(load_task(EXAMPLE), options)
    assert (setup.key, setup.network) == ("", "model-only")
    assert ("--prompt=-{url} $(x)" in setup.command(setup.values("http://proxy"))) == setup.prompt_is_argument


def test_a_type_without_an_adapter_is_no_adapter():
    assert "vix" in shipped_agent_folders().keys() - shipped_adapter_folders().keys()


def test_a_saved_record_of_format_1_opens_and_a_change_shows(tmp_path):
    record = read_record(SAMPLE)
    assert (record.outcome, record.changes.files, record.plans) == ("exited", 1, ["plans/first.md"])
    copy = shutil.copytree(SAMPLE, tmp_path / "copy")
    (copy / "changes.diff").write_text("")
    with pytest.raises(InputError, match="doesn't match its checksum"):
        read_record(copy)
    (copy / "run.json").write_text('{"format": 2}')
    with pytest.raises(InputError, match="may be newer"):
        read_record(copy)
