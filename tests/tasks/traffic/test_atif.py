import json
import shutil
import subprocess

import pytest

from helpers.lab import ROOT
from helpers.tasks import EXAMPLE
from shellproof.sandbox.engine.ownership import container_labels
from shellproof.sandbox.images.chain import Recipe, base_recipe, ensure_image
from shellproof.sandbox.images.staging import read_tree

RELEASED_RUN = ROOT / "tests/data/tasks/run-format-1-with-flows"
# Harbor needs a newer Python than the host may have. Its validator needs only pydantic.
HARBOR = b"""\
ARG BASE
FROM ${BASE}
COPY build /build
RUN . /build/trust.sh && python3 -m venv /opt/harbor && /opt/harbor/bin/pip install --no-cache-dir pydantic \\
    && /opt/harbor/bin/pip install --no-cache-dir --no-deps harbor==0.26.0
"""


def test_a_released_run_as_atif_and_as_text(cli, tmp_path):
    document = json.loads(cli("task", "transcript", RELEASED_RUN, "--format", "atif").stdout)
    assert [step["source"] for step in document["steps"]] == ["system", "user", "agent", "agent", "agent"]
    step = document["steps"][2]
    assert step["observation"]["results"] == [
        {"source_call_id": step["tool_calls"][0]["tool_call_id"], "content": "hello\n"}
    ]
    assert document["final_metrics"]["total_prompt_tokens"] == 379 and "total_cost_usd" not in document["final_metrics"]
    copy = shutil.copytree(RELEASED_RUN, tmp_path / "run")
    assert cli("task", "transcript", copy, "-o", copy / "cc.flow").returncode == 2


@pytest.mark.heavy
@pytest.mark.parametrize("agent", ["claude-code", "codex", "gemini", "pi"])
def test_harbors_validator_accepts_a_run_in_each_wire_format(cli, warm, tmp_path, agent):
    done = cli("task", "run", EXAMPLE, "--agent", agent, "--scripted", "--web-port", 0, "--out", "out", timeout=3000)
    assert done.returncode == 0, done.stdout + done.stderr
    document = json.loads((tmp_path / "out/trajectory.json").read_text())
    results = [each["content"] for step in document["steps"] for each in step.get("observation", {}).get("results", ())]
    assert len(results) == 3 and "FAILED" in results[0] and "OK" in results[2]

    trust = read_tree(ROOT / "images/base/build", "build")
    image = ensure_image(warm, Recipe("harbor-validator", HARBOR, base_recipe(), trust), print)
    labels = [f"--label={name}={value}" for name, value in container_labels().items()]
    command = "cat >/tmp/t.json && /opt/harbor/bin/python -m harbor.utils.trajectory_validator /tmp/t.json"

    def validate(trajectory):
        argv = ["docker", "run", "--rm", "-i", "--network=none", *labels, image, "sh", "-c", command]
        return subprocess.run(argv, input=json.dumps(trajectory), capture_output=True, text=True)

    accepted = validate(document)
    assert accepted.returncode == 0, accepted.stdout + accepted.stderr
    assert "step_id" in validate(document | {"steps": document["steps"][1:]}).stderr
