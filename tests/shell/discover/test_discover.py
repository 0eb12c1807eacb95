"""`shellproof discover` on real sandboxes."""

import json
import shutil

import pytest

from helpers.frameworks import files_in_docs, write_files
from helpers.lab import ROOT, verdicts
from shellproof.adapters.loading import shipped_adapters

pytestmark = pytest.mark.heavy

POSIX = [each.label for each in shipped_adapters() if each.file.capabilities.platform == "posix"]


@pytest.mark.parametrize("kind", ["cli", "acp", "mcp"])
def test_a_draft_with_only_a_command_becomes_an_adapter(cli, lab, tmp_path, kind):
    cli("new-adapter", "mine", "--kind", kind)
    path = tmp_path / "mine" / "adapter.yaml"
    draft = path.read_text().partition("  shell_tool")[0]
    path.write_text(draft)
    assert "discover" in cli("run", "-a", "./mine").stderr
    found = cli("discover", "-a", "./mine", "--write", "--json")
    seen = json.loads(found.stdout)["capabilities"]
    assert (found.returncode, seen["timeout"], seen["shell"], seen["cancel"]) == (1, "kill", "sh", kind == "acp")
    assert all(line in path.read_text() for line in draft.splitlines()[:-1])
    assert set(verdicts(lab.run(adapters=path.parent)).values()) == {"pass", "unsupported"}
    assert cli("discover", "-a", "./mine").returncode == 0


def test_a_wrong_directory_and_undeclared_jobs_are_named(cli, engine, tmp_path):
    folder = shutil.copytree(ROOT / "images" / "reference", tmp_path / "mine")
    text = (folder / "adapter.yaml").read_text()
    (folder / "adapter.yaml").write_text(text.replace("  background: true\n", ""))
    assert "background" in json.loads(cli("discover", "-a", "./mine", "--json").stdout)["differs"]

    files = files_in_docs("A whole example")
    keeps_cwd = 'f"cd $(cat ~/cwd 2>/dev/null || pwd); {command}\\nstatus=$?; pwd >~/cwd; exit $status", shell'
    write_files(tmp_path / "toy", files | {"toy.py": files["toy.py"].replace("command, shell", keeps_cwd)})
    found = json.loads(cli("discover", "-a", "./toy", "--json").stdout)
    assert ("cwd" in found["differs"], found["capabilities"]["cwd"]) == (True, ["sticky"])
    # The toy's timeout leaves the command running.
    assert (found["capabilities"]["timeout"], "fault" in found["evidence"]["timeout"]) == ("kill", True)


@pytest.mark.parametrize("adapter", POSIX)
def test_a_shipped_adapter_does_what_it_declares(cli, engine, adapter):
    done = cli("discover", "-a", adapter, timeout=1800)
    assert done.returncode == 0, done.stdout + done.stderr
