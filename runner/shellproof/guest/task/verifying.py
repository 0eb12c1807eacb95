"""The verifier's side of a task container: applies the agent's diff, and reads Harbor's reward files."""

import contextlib
import os
import signal
import stat
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

REWARD_FOLDER = Path("/logs/verifier")
REWARD_FILES = ("reward.json", "reward.txt")
MAX_REWARD_BYTES = 64 * 1024
WATCH_SECONDS = 0.5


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


def make_log_folders(owner: int) -> None:
    """Makes the folders that Harbor gives every task. A reward that came with the image is removed."""
    for folder in (REWARD_FOLDER, Path("/logs/agent"), Path("/logs/artifacts")):
        folder.mkdir(parents=True, exist_ok=True)
        os.chown(folder, owner, owner)
    for name in REWARD_FILES:
        (REWARD_FOLDER / name).unlink(missing_ok=True)


def collect_rewards(others_alive: Callable[[], bool], owner: int) -> dict[str, Any]:
    """Reads the reward files. Call it as soon as the verifier has ended.

    The verifier runs the agent's code, which may leave a process that rewrites the reward. So every process is stopped
    for the reading. Then the reward is set to 0 and they run again, to see whether one of them changes it.

    Returns:
        `rewards`, the text of each file, and `rewritten`, which says whether a process changed them afterwards.
    """
    _signal_all(signal.SIGSTOP)
    rewards, rewritten = _read_rewards(), False
    if others_alive() and None not in rewards.values() and not REWARD_FOLDER.is_symlink():
        for name in rewards:
            (REWARD_FOLDER / name).write_text("0\n" if name.endswith(".txt") else '{"reward": 0}\n')
            os.chown(REWARD_FOLDER / name, owner, owner)
        bait = _read_rewards()
        _signal_all(signal.SIGCONT)
        time.sleep(WATCH_SECONDS)
        rewritten = _read_rewards() != bait
    _signal_all(signal.SIGCONT)
    return {"rewards": rewards, "rewritten": rewritten}


def _read_rewards() -> dict[str, str | None]:
    """None stands for a file that the verifier couldn't have written to: a link, a pipe or a read-only file."""
    rewards: dict[str, str | None] = {}
    for name in REWARD_FILES:
        with contextlib.suppress(OSError):
            mode = (REWARD_FOLDER / name).lstat().st_mode
            rewards[name] = None
            if stat.S_ISREG(mode) and mode & stat.S_IWUSR:
                with (REWARD_FOLDER / name).open("rb") as file:
                    rewards[name] = file.read(MAX_REWARD_BYTES).decode(errors="replace")
    return rewards


def _signal_all(number: int) -> None:
    """Reaches every process of the container but its init and this one."""
    if not __file__.startswith("/lab/"):
        raise RuntimeError("This signals every process that it sees, so it runs only in the lab's containers.")
    with contextlib.suppress(ProcessLookupError):
        os.kill(-1, number)
