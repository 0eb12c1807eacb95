"""A user's settings, merged with what an adapter needs."""

import json
import tomllib
from types import SimpleNamespace

import pytest

from shellproof.guest.adapter_parts.settings_files import harness_environment, write_settings


@pytest.fixture
def merge(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))

    def run(name, users, *needed, from_profile=True):
        (tmp_path / name).write_text(users, encoding="utf-8")
        notes = []
        launch = SimpleNamespace(profile_files=[f"./{name}"] * from_profile, note=notes.append)
        write_settings(launch, [(name, text) for text in needed])
        return (tmp_path / name).read_text(encoding="utf-8"), notes

    return run


def test_json_keeps_the_users_keys_and_says_what_is_replaced(merge):
    users = '{ // mine\n "hooks": ["a"], /* x */ "auth": {"type": "oauth", "url": "http://x/*,]",},}'
    text, notes = merge("s.json", users, '{"auth": {"type": "key"}}', '{"hooks": ["b"]}')
    assert json.loads(text) == {"hooks": ["a", "b"], "auth": {"type": "key", "url": "http://x/*,]"}}
    assert notes == ["The adapter needs its own value of auth.type in ~/s.json, so the profile's isn't used."]


def test_toml_survives_the_merge(merge):
    users = 'day = 2020-01-02\n[mcp_servers."a.b"]\nargs = ["é😀\\n", 1.5, true, inf]\n[[rules]]\nx = 1\n'
    needed = 'model = "mock"\n[mcp_servers.lab]\ncommand = "x"\n'
    text, notes = merge("c.toml", users, needed)
    expected = tomllib.loads(users) | {"model": "mock"}
    expected["mcp_servers"]["lab"] = {"command": "x"}
    assert (tomllib.loads(text), notes) == (expected, [])


def test_what_an_earlier_launch_wrote_is_replaced(merge):
    assert merge("s.json", '{"old": 1}', '{"new": 2}', from_profile=False) == ('{"new": 2}', [])


@pytest.mark.parametrize(
    ("name", "users", "message"),
    [("s.json", "/*\n*/{\n oops", r"~/s\.json .*line 3"), ("s.json", "[]", "JSON object"), ("s.ini", "a", "only JSON")],
)
def test_a_file_that_cannot_be_merged_is_named(merge, name, users, message):
    with pytest.raises(ValueError, match=message):
        merge(name, users, "{}")


def test_a_replaced_variable_is_noted(monkeypatch):
    monkeypatch.setenv("URL", "mine")
    notes = []
    env = harness_environment(SimpleNamespace(profile_env=["URL"], note=notes.append), {"URL": "lab"})
    assert (env["URL"], len(notes)) == ("lab", 1)
