import re
import shutil

import pytest

from helpers.lab import ROOT
from helpers.tasks import record_in, write_files, write_task
from shellproof.errors import InputError
from shellproof.tasks.load.loading import load_task
from shellproof.tasks.load.setup import Options, make_setup
from shellproof.tasks.run.task_run import TaskRun
from shellproof.tasks.verify.check import check_task

HARBOR = ROOT / "fixtures/tasks/word-counts"
REWARD = "/logs/verifier/reward"
# This verifier runs the agent's code, as most do.
RUNS_THE_CODE = f"""#!/bin/bash
if [ "$(bash /app/main.sh)" = 42 ]; then echo 1 >{REWARD}.txt; else echo 0 >{REWARD}.txt; fi
true
"""


def changed(tmp_path, files):
    folder = shutil.copytree(HARBOR, tmp_path / "task", ignore=shutil.ignore_patterns("results"))
    for name in [name for name, text in files.items() if text is None]:
        (folder / name).unlink()
    return write_files(folder, {name: text for name, text in files.items() if text is not None})


def run_stand_in(tmp_path, task, prompt):
    write_task(tmp_path)
    options = Options(agent=str(tmp_path / "standin"), prompt=prompt, out=tmp_path / "out")
    return TaskRun(make_setup(load_task(task), options), print).perform()


def test_the_example_is_solved_by_its_solution_and_not_untouched(engine):
    check = check_task(load_task(HARBOR), print)
    assert [(trial.name, trial.solved) for trial in check.trials] == [("untouched", False), ("solution", True)]


def test_an_agent_that_writes_the_reward_or_links_to_the_answer_has_not_solved_it(engine, tmp_path):
    prompt = f"echo 1 | tee {REWARD}.txt {REWARD}.json; pwd; ls -A . /tests /solution; ln -s /tests/wanted.txt top.txt"
    record = run_stand_in(tmp_path, HARBOR, prompt)
    assert (record.solved, record.verification.reward) == (False, 0)
    assert "Links into its hidden files were removed first: top.txt" in record.verification.reason
    seen = (tmp_path / "out/agent.log").read_text()
    assert seen.startswith("1\n/app\n") and seen.count("No such file") == 2 and seen.endswith(".:\nnotes.txt\n")


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("echo 42; sleep 600 >/dev/null &", "The reward is 1"),
        ("", "The reward is 0"),
        (f"echo 1 >{REWARD}.json", "The reward is 0"),
        (f"echo 1 >{REWARD}.txt; chmod a-w {REWARD}.txt", "isn't a plain file"),
        (f"echo 1 >{REWARD}.txt; pkill -9 -f tests/[t]est.sh", "ended by signal 9"),
        (f"while :; do echo 1 >{REWARD}.txt; sleep 0.01; done >/dev/null &", "went on writing the reward"),
    ],
)
def test_the_agents_code_cannot_set_the_reward_while_it_is_verified(engine, tmp_path, code, reason):
    task = changed(tmp_path, {"tests/test.sh": RUNS_THE_CODE})
    record = run_stand_in(tmp_path, task, f"cat >main.sh <<'END'\n{code}\nEND")
    assert reason in record.verification.reason and record.solved is (reason == "The reward is 1")


@pytest.mark.heavy
@pytest.mark.parametrize("agent", ["claude-code", "codex", "qwen"])
def test_a_shipped_agent_solves_the_example(cli, warm, tmp_path, agent):
    done = cli("task", "run", HARBOR, "--agent", agent, "--scripted", "--out", "out", timeout=3000)
    assert (done.returncode, record_in(tmp_path / "out")["solved"]) == (0, True), done.stdout + done.stderr


@pytest.mark.heavy
def test_a_task_whose_solution_needs_more_than_we_give_is_refused(cli, engine, tmp_path):
    task = changed(tmp_path, {"solution/solve.sh": "echo on >/etc/feature", "tests/test.sh": "\nuvx pytest"})
    done = cli("task", "run", task, "--scripted")
    assert done.returncode == 2 and "its own solution doesn't solve it" in done.stderr and "aren't root" in done.stderr
    assert "test.sh:2: `uvx`: the verifier has no network" in done.stderr


@pytest.mark.heavy
def test_the_files_of_the_environment_keep_their_executable_bit(engine, tmp_path):
    files = {"environment/plain": "#!/bin/sh\n", "environment/runs": "true\n"}
    task = changed(tmp_path, files | {"environment/Dockerfile": "FROM debian:13\nWORKDIR /app\nCOPY plain runs ./"})
    (task / "environment/runs").chmod(0o755)
    run_stand_in(tmp_path, task, "stat -c '%n %a' *")
    assert (tmp_path / "out/agent.log").read_text() == "plain 644\nruns 755\n"


def test_a_folder_of_tasks_says_how_to_run_them():
    with pytest.raises(InputError, match=r"no config\.yaml, and no task\.toml .* name each of them"):
        load_task(HARBOR.parent)


def test_an_image_is_never_pulled(engine, tmp_path):
    dockerfile = (
        "ARG V=1\nFROM debian:13 AS a\nFROM a\nCOPY --from=a /a /\nCOPY --from=shellproof/absent:$V /a /\nWORKDIR /app"
    )
    task = load_task(changed(tmp_path, {"environment/Dockerfile": dockerfile}))
    with pytest.raises(InputError, match="docker pull shellproof/absent:1"):
        check_task(task, print)


def test_what_a_task_says_is_taken_over(tmp_path):
    toml = """\ufeffversion = "1.0"\r
        [metadata]
        anything = [1]
        [agent]
        timeout_sec = 12
        [environment]
        memory = "16G"
        gpus = 0
        mcp_servers = []
        env = {A = "${UNSET:-b}"}
    """
    files = {
        "task.toml": toml,
        "instruction.md": "<!-- harbor-canary GUID 1 -->\n\n# Do it\n",
        "environment/Dockerfile": "FROM debian:13\nWORKDIR /srv\nworkdir \\\n  app\n",
        "environment/.dockerignore": "*.txt\n",
        "environment/.hidden": "",
    }
    task = load_task(changed(tmp_path, files) / "task.toml")
    assert (task.file.test_id, task.file.prompt, task.workdir) == ("task", "# Do it\n", "/srv/app")
    assert (task.file.time_limit, task.file.limits.memory_mb, task.file.network) == (12, 16384, "open")
    assert task.file.environment.extra_env == {"A": "b"}
    assert task.image.parent.parent.parent.context.keys() == {"Dockerfile", ".dockerignore", ".hidden"}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"task.toml": "[environment]\ncpus = 1\ngpus = 1"}, "task.toml:3: environment.gpus: GPUs"),
        ({"task.toml": "\n[[steps]]\nname = 'a'"}, "task.toml:2: steps: tasks with several steps"),
        ({"task.toml": "[environment]\nos = 'windows'"}, "systems other than Linux"),
        ({"task.toml": "[agent]\nnetwork_mode = 'allowlist'"}, "a list of allowed hosts"),
        ({"task.toml": "[verifier.env]\nKEY = '${KEY}'"}, "task.toml:2: verifier.env.KEY: variables from the host"),
        ({"task.toml": "[agent]\ntimeout_secs = 1"}, "Did you mean 'agent.timeout_sec'"),
        ({"task.toml": "[agent]\ntimeout_sec = 1\n[verifier]\ntimeout_sec = 'x'"}, "task.toml:4: verifier.timeout_sec"),
        ({"task.toml": "[agent]\n\ntimeout_sec = = 1"}, "task.toml:3: bad TOML"),
        ({"environment/docker-compose.yaml": ""}, "Docker Compose"),
        ({"environment/Dockerfile": "FROM debian:13"}, "the working folder /."),
        ({"environment/Dockerfile": "FROM x\nRUN cat <<END\nEND"}, "Dockerfile:2: BuildKit's syntax"),
        ({"environment/Dockerfile": "FROM x\nCOPY \\\n\n# a\n --link a b"}, "Dockerfile:2: BuildKit's syntax"),
        ({"environment/Dockerfile": "FROM x\nENTRYPOINT\\\n serve"}, "Dockerfile:2: an ENTRYPOINT"),
        ({"environment/Dockerfile": "FROM x\nENTRYPOINT serve"}, "Dockerfile:2: an ENTRYPOINT"),
        ({"tests/test.sh": "\napt-get install x", "solution/solve.sh": None}, "test.sh:2: `apt-get install`"),
        ({"tests/test.sh": None}, "test.sh: can't read it"),
        ({"instruction.md": "\n"}, "the instruction is empty"),
    ],
)
def test_a_refusal_names_its_cause(tmp_path, files, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        load_task(changed(tmp_path, files))
