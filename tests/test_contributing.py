"""The examples in CONTRIBUTING.md work as they stand, each as one new file."""

import json
import re
import shutil

from helpers.lab import ROOT

FIXTURE = """\
format: 1
name: mine
level: extended
contract: A command sees a file, and adds to it.
steps:
  - {id: write, do: write-file, path: a.txt, text: one}
  - {id: add, do: run, command: printf -- -two >>a.txt}
  - {id: read, do: read-file, path: a.txt}
checks:
  - {id: right, check: file-ends-with, step: read, text: one-two}
  - {id: wrong, check: file-ends-with, step: read, text: three}
"""


def test_a_new_check_and_a_new_step_are_one_file_each(engine, cli, tmp_path):
    package = shutil.copytree(ROOT / "runner" / "shellproof", tmp_path / "runner" / "shellproof")
    for folder in ("images", "fixtures", "docs"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    check, step = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "CONTRIBUTING.md").read_text())
    (package / "shell" / "checks" / "file_ending.py").write_text(check)
    (package / "shell" / "steps" / "write_file.py").write_text(step)
    (tmp_path / "mine.yaml").write_text(FIXTURE)
    env = {"PYTHONPATH": str(package.parent)}

    (result,) = json.loads(cli("run", "mine.yaml", "-a", "reference", "--json", env=env).stdout)["results"]

    assert [each["verdict"] for each in result["checks"]] == ["pass", "fail", "pass"]
    assert "Write `one` into the file `a.txt`." in cli("report", result["bundle"], "--format", "issue", env=env).stdout
    assert "This `read-file` found a file that ends with" in cli("schema", "fixture", env=env).stdout
