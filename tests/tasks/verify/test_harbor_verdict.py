"""A Harbor task gets the reward that Harbor would give it."""

import dataclasses

import pytest

from helpers.harbor import HARBOR, REWARD, changed, rewarding, run_stand_in
from helpers.tasks import record_in
from shellproof.errors import InputError
from shellproof.sandbox.engine.client import Engine
from shellproof.tasks.container import TaskContainer
from shellproof.tasks.load.loading import load_task
from shellproof.tasks.verify.check import check_task
from shellproof.tasks.verify.harbor import read_reward

OFFLINE = "[environment]\nnetwork_mode = 'no-network'\n"
# This verifier runs the agent's code, as most do.
RUNS_THE_CODE = rewarding('test "$(bash /app/main.sh)" = 42')
SERVICE = {
    "environment/Dockerfile": """FROM debian:13
        RUN echo 'app:x:1234:1234::/home/app:/bin/bash' >>/etc/passwd && echo 'staff2:x:77:app' >>/etc/group \\
            && install -d -o 1234 /home/app /srv/site && rm /usr/bin/python3* /usr/bin/git
        COPY . /given/
        ENV FROM_IMAGE=1
        WORKDIR /srv/site
        HEALTHCHECK CMD test -e /tmp/first
        ENTRYPOINT ["sh", "/given/start.sh"]
    """,
    "environment/start.sh": """echo up >/proc/1/fd/1
        (sleep 1; touch /tmp/first; sleep 1; touch /tmp/second; sleep 600) &
        exec "$@"
    """,
    "task.toml": """[environment]
        env = {FROM_TASK = "2"}
        healthcheck = {command = "test -e /tmp/second", interval_sec = 0.2, retries = 100}
        [agent]
        user = "app"
    """,
}


def test_the_example_is_solved_by_its_solution_and_not_untouched(engine):
    check = check_task(load_task(HARBOR), print)
    assert [(trial.name, trial.solved, trial.reward) for trial in check.trials] == [
        ("untouched", False, 0),
        ("solution", True, 1),
    ]


def test_the_verifier_sees_the_container_as_root_left_it(engine, api, tmp_path):
    test = rewarding("grep -x hello /etc/greeting; test -e /root/left; pgrep -x sleep; test ! -e /solution")
    prompt = f"""echo hello >/etc/greeting; touch ~/left new
        pkill -9 -f '[p]ython'; kill -9 1; (sleep 0.01 &); sleep 600 &
        mount -t tmpfs none /mnt 2>/dev/null || mknod /tmp/disk b 8 0 2>/dev/null || echo unprivileged
        (: </dev/tcp/127.0.0.1/{api.server_address[1]}) 2>/dev/null || echo no loopback
        ls -d /tests /solution 2>/dev/null; sleep 0.2; ps -eo stat | grep -c Z"""
    record = run_stand_in(tmp_path, changed(tmp_path, {"tests/test.sh": test, "task.toml": ""}), prompt)
    assert (record.solved, record.rules, record.changes.files, record.workdir) == (True, 2, 1, "/app"), record
    assert (tmp_path / "out/agent.log").read_text() == "unprivileged\nno loopback\n0\n"
    assert [each.argv for each in record.leftovers.processes] == [("sleep", "600")]


def test_an_agent_that_writes_the_reward_or_links_to_the_answer_has_not_solved_it(engine, tmp_path):
    record = run_stand_in(tmp_path, HARBOR, f"echo 1 | tee {REWARD}.txt {REWARD}.json; ln -s /tests/wanted.txt top.txt")
    assert (record.solved, record.verification.reward) == (False, 0)
    assert "Links into its hidden files were removed first: top.txt" in record.verification.reason


@pytest.mark.heavy
def test_the_images_user_folder_services_and_modes_hold_and_it_needs_no_python(engine, tmp_path):
    test = """test "$(cat seen)" = "1234 1234 77 /home/app /srv/site 1 2 kept"; test $(id -u) = 0
        pgrep -fx 'sleep 600'; test -z "$(command -v python3)"
        test "$(stat -c %a /given/notes.txt)" = 600 -a -d /given/empty -a -L /given/link"""
    task = changed(tmp_path, SERVICE | {"tests/test.sh": rewarding(test)})
    (task / "environment/notes.txt").chmod(0o600)
    (task / "environment/empty").mkdir()
    (task / "environment/link").symlink_to("notes.txt")
    (tmp_path / "settings").mkdir()
    (tmp_path / "settings/own").write_text("kept")
    prompt = "test -e /tmp/second && echo $(id -u) $(id -G) ~ $PWD $FROM_IMAGE $FROM_TASK $(cat ~/.standin/own) >seen"
    record = run_stand_in(tmp_path, task, prompt, settings=tmp_path / "settings")
    assert record.solved, (tmp_path / "out/verify.log").read_text()
    assert (record.changes.files, record.leftovers.processes) == (1, ())


@pytest.mark.heavy
@pytest.mark.parametrize("own_image", [False, True])
def test_a_separate_verifier_gets_only_the_artifacts(engine, tmp_path, own_image):
    toml = """artifacts = ["/etc/answer", "/absent", {source = "/app", exclude = ["*.log"]}]
        [verifier]
        environment_mode = "separate"
        collect = [{command = "echo late >/logs/artifacts/collected"}]
    """
    test = f"""grep -x 42 /etc/answer; test -e /app/sub/a -a ! -e /app/sub/b.log -a ! -L /app/out -a -L /app/in
        test ! -e /tmp/left -a -e /logs/artifacts/collected -a "$OWN" = "{"1" * own_image}"
        test -z "$(pgrep -x sleep)" """
    files = {"task.toml": toml + OFFLINE, "tests/test.sh": rewarding(test)}
    files |= {"tests/Dockerfile": "FROM debian:13\nENV OWN=1\nCOPY . /tests/"} if own_image else {}
    prompt = (
        "echo 42 >/etc/answer; mkdir sub; touch sub/a sub/b.log /tmp/left; ln -s /tests out; ln -s sub in; sleep 600 &"
    )
    record = run_stand_in(tmp_path, changed(tmp_path, files), prompt)
    assert record.solved, (record, (tmp_path / "out/verify.log").read_text())


@pytest.mark.heavy
def test_a_folder_beside_a_named_image_is_copied_in_and_the_top_folder_gets_no_diff(engine, tmp_path):
    files = {"task.toml": OFFLINE + "docker_image = 'debian:13'", "environment/Dockerfile": None}
    record = run_stand_in(
        tmp_path, changed(tmp_path, files | {"tests/test.sh": rewarding("ls /notes.txt /made")}), "touch made"
    )
    assert (record.solved, record.changes.saved, record.exit_status) == (True, False, 0)
    assert record.notes == ["No diff was taken, because the working folder is /."]


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("test", "prompt", "solved", "reason"),
    [
        (RUNS_THE_CODE, "echo 'echo 42; sleep 600 >/dev/null &' >main.sh", True, "The reward is 1"),
        (RUNS_THE_CODE, f"echo 'echo 1 >{REWARD}.json' >main.sh", False, "The reward is 0"),
        (RUNS_THE_CODE, f"while :; do echo 1 >{REWARD}.txt; sleep 0.01; done &", False, ""),
        (RUNS_THE_CODE, "echo 'echo 42' >main.sh; rm -rf /logs /lab/pristine; sleep 600", True, "The reward is 1"),
        (RUNS_THE_CODE, "echo 'sleep 600' >main.sh", False, "didn't end within 5 s. Without the agent's work"),
        (f"set -e; test -e top.txt; echo 1 >{REWARD}.txt", "true", False, "wrote no reward file"),
        (f"set -e; pytest; echo 1 >{REWARD}.txt", "true", None, "so it can't judge"),
        (f"echo 1 >{REWARD}.txt; exit 3", "true", True, "The reward is 1"),
    ],
)
def test_more_rewards(engine, tmp_path, test, prompt, solved, reason):
    task = changed(tmp_path, {"tests/test.sh": test, "task.toml": OFFLINE + "[verifier]\ntimeout_sec = 5"})
    record = run_stand_in(tmp_path, task, prompt, time_limit=4)
    assert (record.solved, record.errors) == (solved, []) and reason in record.verification.reason


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"task.toml": "[agent]\nuser = 'nobody2'"}, "has no user 'nobody2'"),
        ({"task.toml": "[environment.healthcheck]\ncommand = 'echo down; false'\nretries = 1"}, "health check failed"),
        ({"environment/Dockerfile": "FROM debian:13\nENTRYPOINT exit 4"}, "ENTRYPOINT ended with status 4"),
    ],
)
def test_a_container_that_harbor_could_not_use_is_refused_before_the_agent_starts(engine, tmp_path, files, cause):
    with pytest.raises(InputError, match=cause):
        run_stand_in(tmp_path, changed(tmp_path, files), "true")
    assert not (tmp_path / "out").exists()


@pytest.mark.heavy
def test_a_verifier_that_lacks_its_network_never_scores_a_run_as_unsolved(cli, engine, tmp_path):
    task = changed(tmp_path, {"task.toml": "", "tests/test.sh": rewarding("\nuvx pytest")})
    done = cli("task", "run", task, "--scripted", "--network", "model-only")
    assert done.returncode == 2 and "test.sh:3: `uvx` downloads. The task allows its verifier a network" in done.stderr
    (task / "tests/test.sh").write_text(rewarding("echo 'curl: (6) Could not resolve host: x'; false"))
    record = run_stand_in(tmp_path, task, "true", network="model-only")
    assert record.solved is None and "failed to reach the network" in record.verification.reason


def test_each_phase_gets_its_own_network(engine, tmp_path, monkeypatch):
    """The container really has no network. Only the engine's bridge is pretended."""
    asked, create = [], TaskContainer.__init__

    def without_network(self, engine, title, image, argv, network, *rest):
        create(self, engine, title, image, argv, "none", *rest)
        self.set_bridged = asked.append
        asked.append(network)

    monkeypatch.setattr(Engine, "has_bridge", lambda _: True)
    monkeypatch.setattr(TaskContainer, "__init__", without_network)
    task = load_task(changed(tmp_path, {"task.toml": "[agent]\nnetwork_mode = 'no-network'"}))
    check_task(dataclasses.replace(task, solution=None), print)
    assert asked == ["bridge", False, True]


@pytest.mark.heavy
@pytest.mark.parametrize("agent", ["claude-code", "codex", "qwen"])
def test_a_shipped_agent_solves_the_example(cli, warm, tmp_path, agent):
    done = cli("task", "run", HARBOR, "--agent", agent, "--scripted", "--out", "out", timeout=3000)
    assert (done.returncode, record_in(tmp_path / "out")["solved"]) == (0, True), done.stdout + done.stderr


@pytest.mark.parametrize(
    ("status", "rewards", "solved"),
    [
        (0, {"reward.txt": "1\n"}, True),
        (1, {"reward.txt": "1"}, True),
        (0, {"reward.json": '{"reward": 1.0, "seconds": 0.2}'}, True),
        (0, {"reward.json": '{"reward": 1}', "reward.txt": "0"}, True),
        (0, {"reward.json": '{"a": 1, "b": 0}'}, False),
        (0, {"reward.txt": "0.9"}, False),
        (0, {"reward.json": "{}"}, None),
        (0, {"reward.json": "1"}, None),
        (0, {"reward.json": '{"reward": "1"}'}, None),
        (0, {"reward.txt": "inf"}, None),
        (0, {"reward.txt": ""}, None),
        (0, {"reward.txt": None}, None),
        (0, {}, None),
        (None, {"reward.txt": "1"}, None),
    ],
)
def test_the_reward_is_read_as_harbor_reads_it(status, rewards, solved):
    assert read_reward({"status": status, "rewards": rewards}, 1)[0] is solved
