"""Mistakes in the settings of an adapter that has no adapter.py."""

import re

import msgspec
import pytest

from helpers.lab import ROOT
from shellproof.adapters import description
from shellproof.adapters.loading import load_adapter
from shellproof.errors import InputError

GOOD = """\
format: 1
name: mine
description: Mine.
capabilities:
  timeout: kill
settings:
  command: [mine, 1.10, "{url}"]
  env: {QUIET: 1}
  shell_tool: shell
  tool:
    command: command
    timeout: timeout
    answers:
      - {outcome: exited, pattern: '(?P<output>.*)'}
    poll: {arguments: {id: "{job}"}}
modes:
  other:
    settings: {warm_up: false, shell_tool: other}
"""


def load(folder, text, mode="", **options):
    (folder / "adapter.yaml").write_bytes(text.encode())
    return load_adapter(f"{folder}{mode}", **options)


@pytest.mark.parametrize(
    ("right", "wrong", "line", "cause"),
    [
        ("shell_tool: shell", "shel_tool: shell", 9, "unknown key 'shel_tool'.*shell_tool"),
        ("timeout: timeout", "timeuot: timeout", 12, "unknown key 'timeuot'"),
        ("pattern:", "patern:", 14, "unknown key 'patern'"),
        ("outcome: exited", "outcome: exitted", 14, "unknown value 'exitted'"),
        ("warm_up", "warmup", 18, "unknown key 'warmup'"),
        ("<output>.*)", "<output>.*", 14, "not a regular expression"),
        ("<output>", "<ouput>", 14, "unknown group 'ouput'.*output"),
        ("outcome: exited", "outcome: still-running", 14, "needs the group `job`"),
        ("{url}", "{ulr}", 7, "unknown placeholder {ulr}"),
        ('"{job}"', "7", 15, "must take the job"),
        ("env: {QUIET: 1}", "authenticate: key", 8, "the driver `cli` has no setting `authenticate`"),
        ("env: {QUIET: 1}", "refusal_files: a.log", 8, "`refusal_files` needs `ends_on_refusal`"),
        ("timeout: kill", "background: true", 5, "`background` needs `tool.start`"),
        ("timeout: kill", "cancel: true", 5, "`cancel` needs the driver `acp`"),
        ("timeout: timeout", "no_output: none", 5, "`timeout` needs `tool.timeout`"),
        ("command: command", "no_output: none", 10, "`command` is missing"),
        ("shell_tool: shell", "wire: chat", 6, "`settings.shell_tool` is missing.*discover"),
    ],
)
def test_a_mistake_is_refused_with_its_line(tmp_path, right, wrong, line, cause):
    with pytest.raises(InputError, match=rf"adapter\.yaml:{line}: .*{cause}"):
        load(tmp_path, GOOD.replace(right, wrong, 1))


def test_values_stay_as_they_were_written_whatever_the_line_ends(tmp_path):
    settings = load(tmp_path, "\ufeff" + GOOD.replace("\n", "\r\n")).settings("1")
    assert (settings["command"][1], settings["env"], settings["lines"]["tool.answers"]) == ("1.10", {"QUIET": "1"}, 13)


def test_a_mode_brings_its_own_lines_and_keeps_the_others(tmp_path):
    settings = load(tmp_path, GOOD, "+other").settings("1")
    assert (settings["warm_up"], settings["lines"]["shell_tool"], settings["lines"]["tool"]) == (False, 18, 10)


def test_a_draft_needs_only_a_command(tmp_path):
    draft = GOOD.partition("  shell_tool")[0]
    assert "tool" not in load(tmp_path, draft, draft=True).file.settings


def test_the_docs_name_every_setting():
    rows = [line for line in (ROOT / "docs/data-adapters.md").read_text().splitlines() if line.startswith("| `")]
    named = {name for row in rows for name in re.findall(r"`(\w+)", row.split("|")[1])}
    records = (description.DescribedSettings, description.ToolDescription, description.AnswerForm)
    # `stdin` is an ACP client's, and has its own table.
    assert {field.name for record in records for field in msgspec.structs.fields(record)} - named == {"stdin"}
