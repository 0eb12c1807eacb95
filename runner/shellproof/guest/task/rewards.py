"""Harbor's folders for logs, and the reward that a verifier leaves in one."""

import contextlib
import signal
import stat
import time
from pathlib import Path
from typing import Any

from shellproof.guest.task.processes import others_alive, signal_all

REWARD_FOLDER = Path("/logs/verifier")
REWARD_FILES = ("reward.json", "reward.txt")
MAX_REWARD_BYTES = 64 * 1024
WATCH_SECONDS = 0.5


def make_log_folders() -> None:
    """Harbor mounts these folders, so there an agent can't replace them. It removes any reward before it verifies."""
    for folder in (REWARD_FOLDER.parent, REWARD_FOLDER, Path("/logs/agent"), Path("/logs/artifacts")):
        if not folder.is_dir():
            folder.unlink(missing_ok=True)
            folder.mkdir()
        if folder != REWARD_FOLDER.parent:
            folder.chmod(0o777)
    for name in REWARD_FILES:
        with contextlib.suppress(OSError):
            (REWARD_FOLDER / name).unlink()


def collect_rewards() -> dict[str, Any]:
    """Reads the reward files. Call it as soon as the verifier has ended.

    The agent may have left a process that keeps writing the reward. So every process is stopped for the reading. Then
    the reward is set to 0 and they run again, to see whether one of them changes it.

    Returns:
        `rewards`, the text of each file, and `rewritten`, which says whether a process changed them afterwards.
    """
    signal_all(signal.SIGSTOP)
    rewards, rewritten = _read_rewards(), False
    if rewards and others_alive() and None not in rewards.values():
        for name in rewards:
            (REWARD_FOLDER / name).write_text("0\n" if name.endswith(".txt") else '{"reward": 0}\n')
        bait = _read_rewards()
        signal_all(signal.SIGCONT)
        time.sleep(WATCH_SECONDS)
        rewritten = _read_rewards() != bait
    signal_all(signal.SIGCONT)
    return {"rewards": rewards, "rewritten": rewritten}


def _read_rewards() -> dict[str, str | None]:
    """None stands for what isn't a plain file, such as a link or a pipe."""
    rewards: dict[str, str | None] = {}
    for name in REWARD_FILES:
        with contextlib.suppress(OSError):
            mode = (REWARD_FOLDER / name).lstat().st_mode
            rewards[name] = None
            if stat.S_ISREG(mode):
                with (REWARD_FOLDER / name).open("rb") as file:
                    rewards[name] = file.read(MAX_REWARD_BYTES).decode(errors="replace")
    return rewards
