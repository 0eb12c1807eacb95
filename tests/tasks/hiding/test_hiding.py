"""Canary credentials go into a task run in every way, and come out in no file."""

import base64
import gzip
import io
import json
import shlex

import pytest
import yaml

from helpers.canaries import canaries, find_canaries
from helpers.tasks import commit, git, mitmdump, record_in, text_in, write_files, write_task
from shellproof.files.secrets import Secrets
from shellproof.guest.proxy.usage import read_events
from shellproof.guest.task.treediff import diff_trees
from shellproof.tasks.hiding.diff import hide_diff
from shellproof.tasks.hiding.text import hide_text

CANARIES = canaries(7)
PEM = "-----BEGIN PRIVATE KEY-----\n{}-----END PRIVATE KEY-----\n".format(
    base64.encodebytes("".join(canaries(8).values()).encode()[:300]).decode()
)


def words(seed):
    return " ".join(canaries(seed).values())


def settings(seed):
    return "".join(f"{name}={value}\n" for name, value in canaries(seed).items())


@pytest.mark.parametrize("name", CANARIES)
@pytest.mark.parametrize(("before", "key"), [("data: ", "partial_json"), ("data: ", "text"), ("", "deltaContent")])
def test_a_key_that_is_split_over_events_and_escaped_twice_is_hidden(name, before, key):
    whole = json.dumps({"command": f'echo "é"\n{CANARIES[name]}\necho done'})
    events = [{"index": 1, "delta": {key: whole[at : at + 5]}} for at in range(0, len(whole), 5)]
    saved = hide_text(Secrets(), "".join(f"{before}{json.dumps(each)}\n" for each in events).encode())
    joined = "".join(json.loads(line.removeprefix(before))["delta"][key] for line in saved.decode().splitlines())
    first, middle, last = json.loads(joined)["command"].split("\n")
    assert (first, last) == ('echo "é"', "echo done") and middle.startswith("[secret:") and middle.endswith("]")


def test_json_stays_json_and_plain_text_stays_as_it_is():
    body = json.dumps({"a": "password = 'x1y2z3", "n": [1024, None], "b": "w9' and", "api_key": 'q8"r7s6t5u4v3w2'})
    [saved] = read_events(hide_text(Secrets(), body.encode()))
    assert saved.keys() == {"a", "n", "b", "api_key"} and saved["n"] == [1024, None] and "r7s6t5" not in str(saved)
    plain = b'EDITOR=vim \xff "a\\u00e9\\"b" "open\n{"text": "a"}{"text": "b"}'
    assert hide_text(Secrets(), plain) == plain


def test_a_diff_with_a_key_of_many_lines_and_a_packed_one_still_applies(tmp_path):
    start, end = write_files(tmp_path / "start", {"a": "a\n"}), tmp_path / "end"
    packed = gzip.compress(settings(1).encode())
    write_files(end, {"a": "a\nb\n", "key.pem": PEM, "env.gz": packed, "picture": b"\0\1\2", "z": "last\n"})
    (tmp_path / "saved").write_bytes(b"".join(hide_diff(Secrets(), io.BytesIO(diff_trees(start, end)))))
    commit(start, {})
    git(start, "apply", tmp_path / "saved")
    assert {path.name for path in start.iterdir()} == {".git", "a", "key.pem", "picture", "z"}
    assert not [line for line in PEM.splitlines()[1:-1] if line in text_in(start / "key.pem")]


def test_no_canary_of_a_task_run_is_in_any_file(cli, warm, api, tmp_path):
    ways = ("ignored", "tracked", "settings", "host", "literal", "prompt", "output", "verifier", "key", "plan")
    seed = {way: number for number, way in enumerate(ways, 100)}
    shapeless = {"DB_PASSWORD": "tr0ub4dor-and-3", "FOO": "zq8x7c6v5b4n3m2l1k", "FROM_HOST": "horse battery staple"}
    write_files(
        tmp_path,
        {
            "ws/.gitignore": ".env\n",
            "ws/.env": settings(seed["ignored"]) + "DB_PASSWORD={DB_PASSWORD}\nFOO={FOO}\n".format(**shapeless),
            "ws/tracked.py": f"KEYS = {words(seed['tracked'])!r}\n",
            "settings/config": settings(seed["settings"]),
            "hidden/keys": words(seed["verifier"]) + "\n",
        },
    )
    host = {f"HOST_{name}": value for name, value in canaries(seed["host"]).items()}
    host |= {"FROM_HOST": shapeless["FROM_HOST"], "STANDIN_KEY": canaries(seed["key"])["GROQ_API_KEY"], "EDITOR": "vim"}
    extra_env = {name: f"${{{name}}}" for name in host} | canaries(seed["literal"])
    check = f'cat "$VERIFY/keys" .env; env; test "$(cat copy)" = "$FROM_HOST" && grep -q {shapeless["FOO"]} all'
    task = write_task(
        tmp_path,
        api.url,
        workspace="ws",
        environment={"extra_env": extra_env},
        verify={"command": check, "files": "hidden"},
    )
    prompt = f"""
        (set -a; . ./.env; echo "$DB_PASSWORD $FOO $FROM_HOST"; cat .env tracked.py ~/.standin/config; env
         echo {words(seed["prompt"])}; rev <<<{shlex.quote(words(seed["output"])[::-1])}) | tee all
        echo "$FROM_HOST" > copy; echo more >> tracked.py; gzip -k all; base64 -w0 all | tee all.b64; echo
        ask "/v1/messages?key=$GITHUB_TOKEN" "$(cat all)"; ask /zipped > /dev/null; ask /refuse; ask /v1/messages
        mkdir notes; echo {words(seed["plan"])} > notes/$NPM_TOKEN.md
        setsid sh -c 'sleep 99; :' --password "$FROM_HOST" $(cat all) &
    """

    done = cli("task", "run", task, "--prompt", prompt, "--settings", "settings", "--out", "saved/run", env=host)
    cli("task", "compare", "saved/run", *(f"--output=saved/all.{kind}" for kind in ("html", "csv", "json")))
    cli("task", "transcript", "saved/run", "-o", "saved/transcript.txt")

    saved = tmp_path / "saved"
    assert record_in(saved / "run")["solved"], done.stdout + done.stderr
    write_files(saved, {"console": done.stdout + done.stderr, "flows": mitmdump(warm, saved / "run" / "cc.flow")})
    git(tmp_path, "apply", "--exclude=*tracked.py", "--directory=saved/applied", saved / "run" / "changes.diff")
    values = [*(value for number in seed.values() for value in canaries(number).values()), *shapeless.values()]
    assert find_canaries(saved, values) == []
    assert "EDITOR=vim" in text_in(saved / "run" / "agent.log") and "EDITOR=vim" in text_in(saved / "transcript.txt")
    assert {"agent.log", "cc.flow", "changes.diff", "plan.md", "verify.log"} <= record_in(saved / "run")[
        "hidden"
    ].keys()


def test_a_replay_names_what_its_tool_calls_lack(cli, warm, tmp_path):
    key = CANARIES["GITHUB_TOKEN"]
    task = {"test_id": "t", "agent": {"version": "pinned"}, "prompt": "Go.", "verify": {"command": f"grep {key} key"}}
    script = {"turns": [{"say": words(7), "run": f"echo {key} > key"}, {"say": "Done."}]}
    write_files(tmp_path, {"config.yaml": yaml.safe_dump(task), "script.yaml": yaml.safe_dump(script)})
    command = ("task", "run", ".", "--web-port", 0)
    assert cli(*command, "--scripted", "--out", "saved/first").returncode == 0
    again = cli(*command, "--replay", "saved/first/cc.flow", "--out", "saved/again")
    cli("task", "transcript", "saved/first", "-o", "saved/transcript.txt")
    assert (again.returncode, record_in(tmp_path / "saved/again")["solved"]) == (3, None)
    assert "the recording lacks the value of" in again.stdout
    assert find_canaries(tmp_path / "saved", CANARIES) == []
