"""The verifier's side of a task container: applies the agent's diff, and collects the test runner's reports."""

import glob
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from shellproof.guest.common.tunnel import in_background
from shellproof.guest.common.wire import CHUNK_BYTES

MAX_REPORT_BYTES = 64 * 1024 * 1024


def apply_diff(diff: str, as_agent: dict[str, Any]) -> None:
    """Applies a diff byte for byte, in the working folder and as the user that `as_agent` names.

    The workspace's own repository isn't used, because its settings and attributes could convert line endings.
    """
    with tempfile.TemporaryDirectory() as store:
        os.chown(store, as_agent["user"], as_agent["group"])
        env = {"PATH": os.environ["PATH"], "GIT_DIR": store, "GIT_WORK_TREE": ".", "GIT_CONFIG_NOSYSTEM": "1"}

        def git(*arguments: str) -> None:
            done = subprocess.run(["git", *arguments], env=env, capture_output=True, **as_agent)
            if done.returncode:
                raise RuntimeError(f"the diff doesn't apply: {done.stderr.decode(errors='replace').strip()[-500:]}")

        git("init", "--quiet", "--template=")
        Path(store, "info").mkdir(exist_ok=True)
        Path(store, "info", "attributes").write_text("* -text -eol -filter -ident -working-tree-encoding\n")
        git("apply", "--whitespace=nowarn", diff)


def links_into(hidden: str, workspace: Path) -> set[str]:
    """The workspace's links that lead into the folder `hidden`, directly or through other links."""
    found = set()
    for parent, folders, files in os.walk(workspace):
        for path in (os.path.join(parent, name) for name in (*folders, *files)):
            if os.path.islink(path) and Path(os.path.realpath(path)).is_relative_to(hidden):
                found.add(path)
    return found


def remove_new_links(hidden: str, workspace: Path, before: set[str]) -> list[str]:
    """A new link into the hidden files would pass the wanted answer off as the agent's own. Returns some paths."""
    links = sorted(links_into(hidden, workspace) - before)
    for link in links:
        os.unlink(link)
    return [os.path.relpath(link, workspace).encode(errors="replace").decode() for link in links[:100]]


class ReportPipe:
    """A path that keeps all that is written to it. A file would hold only the last report of several test runs."""

    def __init__(self, path: str, owner: int) -> None:
        os.mkfifo(path)
        os.chown(path, owner, owner)
        self._data, self._end = bytearray(), os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        # While this end is open, no writer's closing looks like the end of the data.
        self._held = os.open(path, os.O_WRONLY)
        os.set_blocking(self._end, True)
        self._reader = in_background(self._read)

    def _read(self) -> None:
        while piece := os.read(self._end, CHUNK_BYTES):
            self._data += piece[: MAX_REPORT_BYTES - len(self._data)]

    def close(self) -> bytes:
        """Call it once no other process is left."""
        os.close(self._held)
        self._reader.join()
        return bytes(self._data)


def report_files(workspace: Path, pattern: str) -> list[Path]:
    return sorted(
        path for name in glob.glob(pattern, root_dir=workspace, recursive=True) if (path := workspace / name).is_file()
    )


def read_reports(workspace: Path, pattern: str) -> bytes:
    data = b""
    for path in report_files(workspace, pattern):
        with path.open("rb") as file:
            data += file.read(MAX_REPORT_BYTES - len(data))
    return data
