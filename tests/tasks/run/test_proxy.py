"""Real mitmproxy between the stand-in and a mock API."""

import json
import re
import signal
import socket
import ssl
import subprocess
from urllib.parse import urlsplit

import pytest

from helpers.browser import browser, page  # noqa: F401
from helpers.lab import NO_ENGINE, eventually
from helpers.tasks import (
    CANARY,
    KEYED,
    closed_port,
    containers_of,
    mitmdump,
    record_in,
    running,
    text_in,
    tree_of,
    write_task,
)


def test_the_key_reaches_the_target_alone_and_ctrl_c_saves_everything(warm, api, tmp_path):
    out = tmp_path / "out"
    task = write_task(tmp_path, api.url, environment={"extra_env": {"COPY": "${STANDIN_KEY}"}})
    prompt = """
        ask /whole; ask /refuse; ask /drop; ask /silent & ask /held &
        env; cat /proc/[0-9]*/{environ,cmdline} > seen; ls /sys/class/net > networks
        mkdir notes; echo 'the plan' > notes/plan.md; echo waiting-$((1+1)); wait
    """
    with running(tmp_path, task, "--prompt", prompt, env=KEYED) as run:
        # The mock holds its last event back, so a proxy that buffers never lets the first one through.
        eventually(lambda: text_in(tmp_path / "console").count('"first-event"') == 2, 300)
        eventually(lambda: "/silent" in api.seen and "waiting-2" in text_in(out / "agent.log"))
        eventually(lambda: text_in(out / "plan.md") == "the plan\n" and "/refuse" in text_in(out / "cc.flow"))
        containers = [warm.api.inspect_container(each["Id"]) for each in containers_of(warm, run.pid)]
        assert len(containers) == 2 and CANARY not in json.dumps(containers)
        for each in containers:
            changed = [change["Path"] for change in warm.api.diff(each["Id"]) if change["Path"].count("/") == 1]
            for path in changed:
                assert CANARY.encode() not in b"".join(warm.api.get_archive(each["Id"], path)[0])
        # The proxy needs no network either: the engine's loopback may not be the one that the target is on.
        assert [(each["HostConfig"]["NetworkMode"], each["Mounts"]) for each in containers] == [("none", [])] * 2
        run.send_signal(signal.SIGINT)
        assert run.wait() == 130

    assert [headers["x-api-key"] for headers in api.seen.values()] == [CANARY] * 5
    assert all(headers["x-echo"].endswith("dummy-key") for headers in api.seen.values())
    assert CANARY not in str(tree_of(out)) + text_in(tmp_path / "console")
    assert f"wrong key {'*' * len(CANARY)}." in text_in(out / "agent.log")
    assert re.search("^COPY=.*dummy-key$", text_in(out / "agent.log"), re.MULTILINE)
    record = record_in(out)
    assert (record["outcome"], record["traffic"]["requests"], record["traffic"]["failed"]) == ("interrupted", 5, 4)
    assert (record["traffic"]["input_tokens"], record["traffic"]["output_tokens"]) == (140, 6)
    assert "+the plan" in text_in(out / "changes.diff")
    flows = mitmdump(warm, out / "cc.flow")
    assert set(re.findall(r"POST http://[\d.:]+(/\w+)", flows)) == set(api.seen)
    held = flows[flows.index("/held") :]
    assert "last-event" in flows and "first-event" in held and "last-event" not in held
    assert not containers_of(warm, run.pid)


@pytest.mark.parametrize(
    ("ending", "options", "outcome", "exit_code"),
    [
        pytest.param("trap '' TERM; sleep 999", ["--time-limit", 30], "timed-out", None, marks=pytest.mark.heavy),
        ("kill -SEGV $$", [], "exited", -11),
    ],
)
def test_an_unreachable_target_and_a_bad_end_keep_the_work(warm, tmp_path, ending, options, outcome, exit_code):
    task = write_task(tmp_path, f"http://127.0.0.1:{closed_port()}")
    with running(tmp_path, task, "--prompt", f"echo work > file; ask /lost; {ending}", *options, env=KEYED) as run:
        assert run.wait() == 3
    out, record = tmp_path / "out", record_in(tmp_path / "out")
    assert (record["outcome"], record["exit_code"], record["traffic"]["failed"]) == (outcome, exit_code, 1)
    assert "+work" in text_in(out / "changes.diff") and "/lost" in text_in(out / "cc.flow")
    assert "Request 1 failed: POST /lost" in text_in(tmp_path / "console")
    assert CANARY not in str(tree_of(out))
    assert not containers_of(warm, run.pid)


def test_a_target_on_localhost_keeps_its_name_and_its_connection(cli, warm, api, tmp_path):
    script = """
import http.client, os
connection = http.client.HTTPConnection(os.environ["API_URL"].removeprefix("http://"), timeout=60)
for _ in range(8):
    connection.request("POST", "/kept", "{}")
    print("from port", connection.getresponse().read().decode())
"""
    target = api.url.replace("127.0.0.1", "localhost")
    done = cli("task", "run", write_task(tmp_path, target), "--prompt", f"python3 -c '{script}'", env=KEYED)
    ports = re.findall(r"from port (\d+)", done.stdout)
    assert (len(ports), len(set(ports))) == (8, 1), done.stdout
    assert f"http://{api.seen['/kept']['Host']}" == target


def test_the_time_limit_ends_an_agent_that_ignores_sigterm(warm, tmp_path):
    prompt = "trap '' TERM; echo work > file; sleep 999"
    with running(tmp_path, write_task(tmp_path), "--prompt", prompt, "--time-limit", 3) as run:
        assert run.wait() == 1
    assert record_in(tmp_path / "out")["outcome"] == "timed-out"
    assert "+work" in text_in(tmp_path / "out" / "changes.diff")
    assert not containers_of(warm, run.pid)


def test_mitmwebs_page_shows_the_flows_on_an_open_network(warm, api, page, tmp_path):  # noqa: F811
    task = write_task(tmp_path, f"{api.url}/base", network="open")
    with running(tmp_path, task, "--prompt", "ask /whole; ask /held; ask /later; sleep 999", env=KEYED) as run:
        eventually(lambda: "/base/held" in api.seen, 300)
        link = re.search(r"Proxy page +(http://127\.0\.0\.1:\S+)", text_in(tmp_path / "console"))[1]
        assert page.request.get(link.partition("?")[0] + "flows").status == 403
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.2", urlsplit(link).port))
        page.goto(link)
        page.get_by_text("/base/whole").click()
        page.get_by_text("dummy-key").first.wait_for()
        assert CANARY not in page.content()
        page.screenshot(path=tmp_path / "mitmweb.png")
        api.release.set()
        page.get_by_text("/base/later").wait_for()
        page.goto("about:blank")
        eventually(lambda: text_in(tmp_path / "console").count("last-event") == 3)
        run.terminate()
        assert run.wait() == 130
    record = record_in(tmp_path / "out")
    assert record["network"] != "host" and record["leftovers"]["listeners"] == []
    assert (record["traffic"]["requests"], record["traffic"]["failed"]) == (3, 0)


@pytest.mark.parametrize("trusted", [True, pytest.param(False, marks=pytest.mark.heavy)])
def test_an_https_target_gets_the_key_only_if_it_is_trusted(cli, warm, api, tmp_path, trusted):
    making = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=mock"
    names = "-addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *making.split(), *names.split()], cwd=tmp_path, check=True, capture_output=True)
    api.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    api.tls.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    task = write_task(tmp_path, api.url.replace("http:", "https:"))
    env = KEYED | {"SSL_CERT_FILE": str(tmp_path / "cert.pem") if trusted else ""}

    done = cli("task", "run", task, "--prompt", "ask /whole; ask /zipped | tail -n +2 | zcat", env=env)

    if trusted:
        assert [headers["x-api-key"] for headers in api.seen.values()] == [CANARY] * 2
        assert "last-event" in done.stdout and f"zipped {'*' * len(CANARY)}." in done.stdout
    else:
        assert not api.seen and "Certificate verify failed" in done.stderr


def test_with_the_proxy_off_the_key_is_in_the_agents_environment_alone(warm, api, tmp_path):
    task = write_task(tmp_path, api.url, network="open", proxy={"enabled": False})
    prompt = 'echo "$API_URL $API_KEY" | tee file; rev <<<$API_KEY; sleep 999'
    with running(tmp_path, task, "--prompt", prompt, "--network", "host", env=KEYED) as run:
        eventually(lambda: CANARY[::-1] in text_in(tmp_path / "console"), 300)
        [container] = containers_of(warm, run.pid)
        assert CANARY not in json.dumps(warm.api.inspect_container(container["Id"]))
        run.terminate()
        assert run.wait() == 130
    assert f"+{api.url} [secret:STANDIN_KEY]" in text_in(tmp_path / "out" / "changes.diff")
    assert CANARY not in str(tree_of(tmp_path / "out")) and not (tmp_path / "out" / "cc.flow").exists()


def test_a_taken_port_and_a_missing_key_are_refused_before_docker_is_needed(cli, api, tmp_path):
    port = api.server_address[1]
    task = write_task(tmp_path, api.url, proxy={"web_port": port})
    taken = cli("task", "run", task, "--prompt", "true", env=KEYED | NO_ENGINE)
    assert taken.returncode == 2 and f"port {port} of 127.0.0.1: Address already in use" in taken.stderr
    keyless = cli("task", "run", task, "--prompt", "true", env=NO_ENGINE)
    assert keyless.returncode == 2 and "No API key: set STANDIN_KEY" in keyless.stderr
    assert not (tmp_path / "results").exists()


def test_a_file_that_is_no_recording_is_refused_before_the_agent_starts(cli, warm, tmp_path):
    task = write_task(tmp_path, "http://127.0.0.1:1")
    done = cli("task", "run", task, "--prompt", "true", "--replay", task)
    assert done.returncode == 2 and "mitmproxy can't read it as a flow file" in done.stderr
    assert not (tmp_path / "results").exists()
