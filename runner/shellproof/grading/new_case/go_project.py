"""Chooses the setup of a Go case."""

import shlex
from pathlib import PurePosixPath
from typing import Any

from shellproof.grading.new_case.split import Split
from shellproof.grading.trees import Files, text_of


def go_settings(files: Files, split: Split) -> dict[str, Any]:
    """The keys of case.yaml for a Go project. `files` is the fixed version with its tests."""
    folders = (f"{each}/".removeprefix("./") for each in PurePosixPath(split.targets[0]).parents)
    root = next((each for each in folders if f"{each}go.mod" in files), None)
    setup = [f"cd {shlex.quote(root)}"] if root else []
    if root is None:
        # A project from before modules names itself only where its packages import each other.
        setup += ["go mod init project", "go mod tidy"]
    elif f"{root}go.mod" in split.fix:
        # The setup sees the snapshot, and the fix may need modules that the snapshot doesn't name.
        wanted = shlex.quote(text_of(files[f"{root}go.mod"]))
        setup.append(f"printf %s {wanted} >/build/fixed.mod && go mod download -modfile=/build/fixed.mod")
    # This fetches the modules, and compiles them once for all runs.
    setup.append("go test -vet=off -run='^$' ./... || go mod download")
    return {"env": {"GO_MODULE": root.rstrip("/")} if root else {}, "commands": {"setup": "\n".join(setup)}}
