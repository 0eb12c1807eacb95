import base64
import json
import random
import urllib.parse

import msgspec
import pytest

from helpers.canaries import canaries
from shellproof.files.secrets import Secrets, names_in
from shellproof.sandbox.logs import keep_log
from shellproof.shell.fixtures.loading import shipped_fixtures
from shellproof.shell.fixtures.profiles import load_profile

PEM = "-----BEGIN OPENSSH PRIVATE KEY-----\n{}\n{}\n-----END OPENSSH PRIVATE KEY-----\n"


@pytest.mark.parametrize("seed", range(5))
def test_a_key_is_known_by_its_shape_alone(seed):
    for value in canaries(seed).values():
        hidden = Secrets().hide(f"got {value} back")
        assert hidden == f"got [secret:{names_in(hidden)[0]}] back"
        assert value[-12:] not in Secrets().hide_at_once(f"got {value} back")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("export GITHUB_TOKEN=ghp_short", "ghp_short"),
        ("DB_PASSWORD='two words'", "two words"),
        ("PGPASSWORD=swordfish psql", "swordfish"),
        ("MYSQL_PWD=abc", "abc"),
        ("mysql --password=swordfish", "swordfish"),
        ("tool --api-key a1b2c3d4e5", "a1b2c3d4e5"),
        ("set -gx MY_TOKEN a1b2c3d4e5", "a1b2c3d4e5"),
        ('{"apiKey": "a1b2c3d4e5"}', "a1b2c3d4e5"),
        (json.dumps('{"client_secret": "a1b2c3d4e5"}'), "a1b2c3d4e5"),
        ("//host.test/:_authToken=a1b2-c3d4-e5", "a1b2-c3d4-e5"),
        ("aws_secret_access_key = wJalrXUtnFEMI/K7MDENG/bPxRfiCY", "wJalrXUtnFEMI/K7MDENG/bPxRfiCY"),
        ("curl -H 'Authorization: Bearer opaque'", "opaque"),
        ("postgres://me:swordfish@db/x", "swordfish"),
        ("https://host.test/?access_token=a1b2c3d4e5&x=1", "a1b2c3d4e5"),
        ("GITHUB_TOKEN_WORK=a1b2c3d4e5f6a7b8", "a1b2c3d4e5f6a7b8"),
        ("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJlLXNpZ25hdHVyZQEDITOR=vim", "eyJzdWIiOiIxIn0"),
        ("echo sk-ant-canary0123456789abcdef", "sk-ant-canary0123456789abcdef"),
        (PEM.format("b3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQ", "AAAAMwAAAAtzc2gtZW"), "AAAAMwAAAAtzc2gtZW"),
    ],
)
def test_a_credential_is_known_by_what_stands_beside_it(text, value):
    hidden = Secrets().hide(text)
    assert value not in hidden
    assert len(names_in(hidden)) == 1
    assert Secrets().hide(hidden) == hidden


@pytest.mark.parametrize(
    "text",
    [
        "EDITOR=vim PWD=/home/me/x OLDPWD=/srv PATH=/usr/bin:/bin KEYTIMEOUT=1 MAX_TOKENS=4096 USE_AUTH=true",
        "SSH_AUTH_SOCK=/tmp/ssh-a1B2c3D4e5F6/agent.1 GIT_ASKPASS=/usr/bin/ask GIT_AUTHOR_NAME=Me",
        'export GITHUB_TOKEN="$(gh auth token)" API_KEY=${OTHER} TOKEN_FILE=~/.token',
        "token = next_token()\nconnect(password=password, key=self.key)\npassword: str\ntoken = 'number'",
        "commit 4548bc6e0d1f2a3b4c5d6e7f8091a2b3c4d5e6f7 and toolu_01A09q90qw90lq917835lq9",
        "Enter your password again. The token expired; 3 tests pass today. task-runner-for-python-3-projects",
        "OPENAI_API_KEY=dummy-key-0a1b2c3d",
    ],
)
def test_plain_settings_and_code_stay_readable(text):
    assert Secrets().hide(text) == text


def test_nothing_that_is_shipped_counts_as_a_credential():
    for record in (*shipped_fixtures(), load_profile("developer")):
        text = msgspec.json.encode(record).decode()
        assert Secrets().hide(text) == text


def test_a_file_of_settings_teaches_values_that_have_no_shape():
    secrets = Secrets()
    secrets.learn("machine host.test login me password swordfish\n[pypi]\npassword = tr0ub4dor&3\n")
    secrets.learn_variables({"EDITOR": "vim", "MY_TOKEN": "plainword"})
    assert secrets.hide("vim swordfish plainword plainwords") == "vim [secret:PASSWORD] [secret:MY_TOKEN] plainwords"
    assert "tr0ub4dor" not in secrets.hide("it is tr0ub4dor&3")


def test_a_password_that_is_also_a_word_of_the_lab_is_hidden_only_beside_its_name():
    secrets = Secrets(public=["python -m helper"])
    secrets.learn_variables({"DB_PASSWORD": "python"})
    assert secrets.hide("DB_PASSWORD=python python") == "DB_PASSWORD=[secret:DB_PASSWORD] python"


@pytest.mark.parametrize("seed", range(20))
def test_a_known_value_is_hidden_when_encoded_cut_or_sent_in_pieces(seed):
    chance = random.Random(seed)
    value = base64.b64encode(chance.randbytes(36)).decode()
    secrets = Secrets()
    secrets.add("KEY", value)
    encoded = base64.b64encode(b"x" * seed + value.encode()).decode()
    assert encoded[-40:-8] not in secrets.hide(encoded)
    assert secrets.hide(urllib.parse.quote(value, safe="")) == "[secret:KEY]"
    cut = chance.randrange(20, 28)
    assert secrets.hide(f"<{value[:cut]}\n{value[cut:]}>") == "<[secret:KEY]\n[secret:KEY]>"
    text = f"before {value} after"
    cuts = sorted(chance.sample(range(len(text)), 20))
    pieces = secrets.hide_pieces([text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)])
    assert (len(pieces), "".join(pieces)) == (21, "before [secret:KEY] after")


def test_bytes_that_are_no_text_come_through():
    value = canaries(1)["GITHUB_TOKEN"].encode()
    assert Secrets().hide_bytes(b"\xff\x00 " + value + b" \xfe") == b"\xff\x00 [secret:GITHUB_PAT] \xfe"


def test_data_is_hidden_by_its_keys_and_by_what_any_part_of_it_shows():
    data = {"first": "a1b2c3d4e5", "env": {"DB_PASS": "x", "EDITOR": "vim"}, "last": ["MY_TOKEN=a1b2c3d4e5"]}
    assert Secrets().hide_data(data) == {
        "first": "[secret:MY_TOKEN]",
        "env": {"DB_PASS": "[secret:DB_PASS]", "EDITOR": "vim"},
        "last": ["MY_TOKEN=[secret:MY_TOKEN]"],
    }


def test_a_build_log_is_saved_and_shown_without_the_proxys_password(tmp_path, monkeypatch):
    monkeypatch.setenv("SHELLPROOF_CACHE", str(tmp_path))
    shown = keep_log("build", "Cannot connect to http://me:swordfish@proxy.test:3128\n")
    for text in (shown, (tmp_path / "logs" / "build.log").read_text()):
        assert "http://me:[secret:URL_PASSWORD]@proxy.test" in text
