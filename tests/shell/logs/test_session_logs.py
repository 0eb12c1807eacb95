"""Logs that real agents wrote. helpers/record_session_logs.py says what each was asked to do."""

import gzip
import json
import shutil
import sqlite3
from dataclasses import astuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers.lab import ROOT
from shellproof.errors import InputError
from shellproof.shell.logs import records
from shellproof.shell.logs.form import shipped_forms
from shellproof.shell.logs.reading import read_session_log

SAMPLES = ROOT / "tests" / "data" / "logs"
ONE, SLOW, FAILING = "echo one", "sleep 3; echo late", "echo 'é \"two\"'\nexit 3"
START = [ONE, SLOW, FAILING, "echo left", "echo right"]
# The sample's folder, its log, the version that it names, and the calls between START and the last.
SESSIONS = [
    ("claude-code-2.1.358", "*.jsonl", "2.1.358", ["sleep 2", "echo delegated"]),
    ("claude-code-2.1.29", "*.jsonl", "2.1.29", ["sleep 2", "echo delegated"]),
    ("codex-0.177.3", "**/*.jsonl", "0.177.3", ["pwd"]),
    ("codex-0.79.0", "**/*.jsonl", "0.79.0", ["pwd"]),
    ("codex-0.55.0", "**/*.jsonl", "0.55.0", ["pwd", "touch denied"]),
    ("gemini-0.72.0", "**/*.jsonl", None, ["sleep 2", "pwd"]),
    ("gemini-0.22.4", "**/*.json", None, ["pwd"]),
    ("opencode-1.19.5", "export.json", "1.19.5", ["pwd"]),
    ("opencode-1.1.11", "export.json", "1.1.11", ["pwd"]),
    ("opencode-1.1.11", "session/*/ses_d3bab9*", "1.1.11", ["pwd", "echo delegated"]),
    ("pi-1.9.1", "*.jsonl", None, ["touch denied"]),
]
CLAUDE, CODEX, PI = SESSIONS[0][:2], SESSIONS[2][:2], SESSIONS[-1][:2]


def sample(folder, pattern):
    (path,) = (SAMPLES / folder).glob(pattern)
    return path


def commands(log):
    return [call.command for call in log.calls]


@pytest.fixture
def read(tmp_path):
    def of(content):
        (tmp_path / "log").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_session_log(tmp_path / "log")

    return of


@pytest.fixture
def database(tmp_path):
    path = tmp_path / "a #?%" / "opencode.db"
    path.parent.mkdir()
    path.write_bytes(gzip.decompress(sample("opencode-1.19.5", "*.gz").read_bytes()))
    return path


def codex_log(*payloads, folder="/p"):
    lines = [{"type": "session_meta", "payload": {"id": "1", "cwd": folder, "cli_version": "0.79.0"}}]
    return "\n".join(map(json.dumps, [*lines, *({"type": "response_item", "payload": each} for each in payloads)]))


def codex_call(name="shell", call_id="1", **arguments):
    return {"type": "function_call", "name": name, "call_id": call_id, "arguments": json.dumps(arguments)}


def test_every_form_has_a_sample():
    assert {folder.rpartition("-")[0] for folder, *_ in SESSIONS} == shipped_forms().keys()


@pytest.mark.parametrize(("folder", "pattern", "version", "middle"), SESSIONS)
def test_a_real_log_gives_the_calls_that_ran(folder, pattern, version, middle):
    log = read_session_log(sample(folder, pattern))
    assert (log.adapter, log.version) == (folder.rpartition("-")[0], version)
    assert log.folder == (None if folder == "gemini-0.22.4" else "/sandbox/work")
    assert commands(log) == [*START, *middle, ONE]
    for call in log.calls:
        assert call.timeout == (1.5 if call.command == SLOW and log.adapter != "gemini" else "default")
        assert (call.background, call.workdir) == (call.command == "sleep 2", "sub" if call.command == "pwd" else None)
    # This release runs each call before it records the next.
    together = folder != "codex-0.55.0"
    assert [call.batch for call in log.calls[:6]] == ([0, 1, 2, 3, 3, 4] if together else [0, 1, 2, 3, 4, 5])
    assert f"Left out {1 if 'touch denied' in middle else 2} call" in log.notes[0]
    assert any("sub-agent" in note for note in log.notes) == (pattern == "export.json")


@pytest.mark.parametrize("folder", sorted(path.name for path in SAMPLES.glob("*+tui-*")))
def test_a_command_that_the_user_stopped_has_run(folder):
    log = read_session_log(sample(folder, "**/*.json*"))
    assert (commands(log)[-2:], log.notes) == ([ONE, "touch started; sleep 50"], ())


def test_a_refusal_that_may_be_a_stop_is_named_as_such(read):
    text = sample("claude-code+tui-2.1.358", "*.jsonl").read_text().replace("stopped while running", "")
    log = read(text)
    assert commands(log) == [ONE] and "refused or stopped" in log.notes[0]


def test_a_log_that_was_copied_alone_says_that_its_sub_agent_is_missing(read):
    log = read(sample(*CLAUDE).read_bytes())
    assert "echo delegated" not in commands(log) and "to a sub-agent" in log.notes[-1]


def test_a_call_that_is_recorded_twice_counts_once(read):
    text = sample(*CODEX).read_text()
    assert read(text + text).calls == read(text).calls


def test_an_id_that_the_model_uses_again_is_a_new_call(read):
    lines = [json.loads(line) for line in sample(*PI).read_text().splitlines()]
    for message in (line["message"] for line in lines if "message" in line):
        message["toolCallId"] = "same"
        for part in message["content"]:
            part["id"] = "same"
    assert read("\n".join(map(json.dumps, lines))).calls == read_session_log(sample(*PI)).calls


def test_a_call_with_no_result_is_kept_and_a_cut_last_line_is_named(read):
    data = sample(*PI).read_bytes()
    # The cut is in the middle of a character of the third result.
    cut = data[: data.rindex("é".encode()) + 1]
    log = read(cut)
    assert commands(log) == [ONE, SLOW, FAILING]
    assert log.notes[0] == f"Line {len(cut.splitlines())} of log, its last, is cut off. The lines before it are used."
    assert "with no result" in log.notes[1]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("log", [PI, ("opencode-1.19.5", "export.json")])
def test_a_log_that_went_through_windows_reads_the_same(read, log, encoding):
    assert read(sample(*log).read_text().replace("\n", "\r\n").encode(encoding)) == read_session_log(sample(*log))


@pytest.mark.parametrize(
    ("call", "folder", "wanted"),
    [
        (codex_call(command=["/bin/zsh", "-c", "a | b"], timeout_ms="2500"), "/p", ("a | b", 2.5, False, None, 0)),
        (codex_call(command=["rg", "a b", "$x"], timeout_ms=-1), "/p", ("rg 'a b' '$x'", "default", False, None, 0)),
        (codex_call(command="ls", workdir="/p/"), "/p", ("ls", "default", False, None, 0)),
        (codex_call(command="ls", workdir="/p2/a"), "/p", ("ls", "default", False, "/p2/a", 0)),
        (codex_call(command="ls", workdir="/p/../q"), "/p", ("ls", "default", False, "/q", 0)),
        (codex_call(command="ls", workdir="c:\\p\\a\\b"), "C:\\p", ("ls", "default", False, "a/b", 0)),
        (
            {"item": {"type": "CommandExecution", "id": "2", "command": ["sh", "-lc", "ls"], "cwd": "file:///p/a%20b"}},
            "/p",
            ("ls", "default", False, "a b", 0),
        ),
    ],
)
def test_arguments_are_read_as_the_agent_reads_them(read, call, folder, wanted):
    assert [astuple(each) for each in read(codex_log(call, folder=folder)).calls] == [wanted]


@pytest.mark.parametrize(
    ("call", "note"),
    [
        (codex_call(command=["apply_patch", "*** Begin Patch"]), "an edit of files"),
        (codex_call("exec_command", cmd="apply_patch <<'E'\nE"), "an edit of files"),
        (codex_call("write_stdin", chars="y\n"), "sent input"),
        (codex_call(command="echo \0"), "never started"),
        (codex_call(command="echo \ud800"), "never started"),
        ({"item": {"type": "CommandExecution", "id": "2", "command": ["ls"], "source": "user_shell"}}, "user typed"),
    ],
)
def test_a_log_with_no_shell_call_says_what_it_had(read, call, note):
    with pytest.raises(InputError, match=rf"holds no shell call that ran. Left out 1 call \(line 2\) .*{note}"):
        read(codex_log(call))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (" \n", "log:1: the file is empty"),
        (gzip.compress(b"{}", mtime=0), "log:1: the file isn't UTF-8 text"),
        ("# A chat\n", "log:1: a session log is JSON"),
        ('\n{"name": "package"}\n', "log:2: this JSON isn't a session log of a known form.*claude-code, codex"),
        ('{"sessionId": "1", "version": "0.24.4", "message": {"role": "user", "parts": []}}', "of a known form"),
        (
            codex_log() + '\n{"type": \n' + codex_log(codex_call(command="ls")) + "\n" + codex_log(),
            r"log:\d: .*damaged",
        ),
        ('{\n"info": {\n"id": "ses_', "log:3: the log is cut off"),
        ("[" * 100_000, "log:1: the JSON is nested too deeply"),
        (codex_log(codex_call(call_id=[], command="ls")), "log:2: a tool call here has an unknown form"),
        (b"SQLite format 3\0" + b"x" * 5000, "the database is damaged"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_a_bad_file_gets_its_place_and_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_missing_file_a_folder_and_a_huge_file_are_refused(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(records.MAX_LOG_BYTES + 1)
    for name, message in (("none", "No such file"), ("", "Is a directory"), ("huge", "over the limit of 256 MB")):
        with pytest.raises(InputError, match=message):
            read_session_log(tmp_path / name)


def test_a_link_cannot_lead_out_of_the_session(tmp_path):
    shutil.copytree(SAMPLES / CLAUDE[0], tmp_path, dirs_exist_ok=True)
    path = sample(*CLAUDE)
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner" / "log").write_text(path.read_text().replace(path.stem, f"../{path.stem}"))
    assert "echo delegated" not in commands(read_session_log(tmp_path / "inner" / "log"))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_database_gives_its_latest_session_and_stays_as_it_was(database):
    before = contents(database.parent)
    log = read_session_log(database)
    assert (log.version, commands(log)) == ("1.19.5", [*START, "pwd", "echo delegated", ONE])
    assert "the latest" in log.notes[0] and not any("sub-agent" in note for note in log.notes)
    assert contents(database.parent) == before


def test_a_database_that_is_in_use_gives_its_newest_rows(database):
    agent = sqlite3.connect(database)
    with agent:
        agent.execute("UPDATE part SET data = replace(data, 'echo left', 'echo new')")
    before = contents(database.parent)
    assert before["opencode.db-wal"] and "echo new" in commands(read_session_log(database))
    assert contents(database.parent) == before
    agent.close()


def test_another_database_is_refused(tmp_path):
    sqlite3.connect(tmp_path / "other.db").execute("CREATE TABLE threads (id)").connection.close()
    with pytest.raises(InputError, match="this database isn't a session log"):
        read_session_log(tmp_path / "other.db")


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.sampled_from(SESSIONS), st.randoms(use_true_random=True))
def test_values_of_any_type_give_calls_or_a_message(tmp_path_factory, session, random):
    values = [record.value for record in records.text_records(sample(*session[:2]), [])]
    every = list(places(values))
    for holder, key in random.sample(every, len(every) // 12):
        holder[key] = random.choice([None, 0, 1, 1e999, True, "", "x", "\ud800", [], [1], {}, {"a": []}])
    path = tmp_path_factory.mktemp("logs") / "log"
    path.write_text("\n".join(map(json.dumps, values)))
    try:
        assert all(call.command.strip() for call in read_session_log(path).calls)
    except InputError as error:
        assert str(error).startswith(str(path))
