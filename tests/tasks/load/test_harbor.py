import re

import pytest

from helpers.harbor import HARBOR, changed
from shellproof.errors import InputError
from shellproof.tasks.load.harbor import NO_INSTRUCTION
from shellproof.tasks.load.loading import load_task
from shellproof.tasks.verify.check import check_task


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
        "environment/Dockerfile": "FROM debian:13\nRUN echo 'a <<b' $((1<<X))\n",
    }
    task = load_task(changed(tmp_path, files) / "task.toml")
    assert (task.file.test_id, task.file.prompt, task.notes) == ("task", "# Do it\n", ())
    assert (task.file.time_limit, task.file.limits.memory_mb, task.file.network) == (12, 16384, "open")
    assert task.file.environment.extra_env == {"A": "b"}


def test_an_unknown_key_and_an_empty_instruction_get_a_note(tmp_path):
    task = load_task(changed(tmp_path, {"task.toml": "[agent]\ntimeout_secs = 1", "instruction.md": "\n"}))
    assert task.file.prompt == NO_INSTRUCTION and "instruction.md is empty" in task.notes[1]
    assert re.match(r"task.toml:2: agent.timeout_secs is unknown.*Did you mean 'timeout_sec'", task.notes[0])


@pytest.mark.parametrize(
    ("toml", "network"),
    [
        ("[environment]\nallow_internet = false", "model-only"),
        ("[environment]\nallow_internet = false\nnetwork_mode = 'public'", "open"),
        ("[agent]\nnetwork_mode = 'public'\n[environment]\nnetwork_mode = 'no-network'", "open"),
    ],
)
def test_the_network_follows_harbors_order(tmp_path, toml, network):
    assert load_task(changed(tmp_path, {"task.toml": toml})).file.network == network


def test_the_settings_of_a_harbor_job_are_no_task_file(tmp_path):
    assert load_task(changed(tmp_path, {"config.yaml": "metrics: []"})).harbor


def test_a_named_image_comes_before_the_dockerfile(tmp_path):
    task = load_task(changed(tmp_path, {"task.toml": "[environment]\ndocker_image = 'a/b:1'"}))
    assert task.harbor.image.dockerfile == "FROM a/b:1\n"


def test_only_what_a_build_can_copy_changes_an_images_name(tmp_path):
    folder = changed(tmp_path, {"environment/.dockerignore": "*.log\n"})
    digests = [load_task(folder).harbor.image.digest()]
    for change in ((folder / "environment/a.log").touch, lambda: (folder / "environment/notes.txt").chmod(0o600)):
        change()
        digests.append(load_task(folder).harbor.image.digest())
    assert digests[0] == digests[1] != digests[2]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"task.toml": "[environment]\ncpus = 1\ngpus = 1"}, "task.toml:3: environment.gpus: GPUs"),
        ({"task.toml": "\n[[steps]]\nname = 'a'"}, "task.toml:2: steps: tasks with several steps"),
        ({"task.toml": "[environment]\nos = 'windows'"}, "systems other than Linux"),
        ({"task.toml": "[agent]\nnetwork_mode = 'allowlist'"}, "a list of allowed hosts"),
        ({"task.toml": "[verifier.env]\nKEY = '${KEY}'"}, "task.toml:2: verifier.env.KEY: variables from the host"),
        ({"task.toml": "[agent]\ntimeout_sec = 1\n[verifier]\ntimeout_sec = 'x'"}, "task.toml:4: verifier.timeout_sec"),
        ({"task.toml": "[agent]\n\ntimeout_sec = = 1"}, "task.toml:3: bad TOML"),
        ({"environment/docker-compose.yaml": ""}, "Docker Compose"),
        ({"environment/Dockerfile": "FROM x\nRUN cat <<END\nEND"}, "Dockerfile:2: BuildKit's syntax"),
        ({"environment/Dockerfile": "FROM x\nCOPY \\\n\n# a\n --link a b"}, "Dockerfile:2: BuildKit's syntax"),
        ({"task.toml": "[verifier.environment]\ngpus = 1"}, "task.toml:2: verifier.environment.gpus: GPUs"),
        ({"task.toml": "artifacts = [{source = '/a', service = 'db'}]"}, "artifacts.service: Docker Compose"),
        ({"task.toml": "[verifier]\nenvironment_mode = 'shared'\nenvironment = {}"}, "a shared verifier can't"),
        ({"task.toml": "[environment]\ndocker_image = 'a b'"}, "task.toml:2: environment.docker_image"),
        ({"tests/test.sh": "#!/bin/bash\r\n"}, "Windows line endings"),
        ({"tests/test.sh": None}, "test.sh: can't read it"),
    ],
)
def test_a_refusal_names_its_cause(tmp_path, files, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        load_task(changed(tmp_path, files))
