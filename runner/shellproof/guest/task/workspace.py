"""The supervisor for a task in the lab's own format. It prepares the workspace, and hands the host its diff.

It is root, and the agent is not, so the agent can neither end it nor touch the pristine copy of the workspace.
"""

import os
import signal
import subprocess
import time
from collections.abc import Callable
from typing import Any

from shellproof.guest.common.wire import MAX_FRAME, Refusal, data_events
from shellproof.guest.task import verifying
from shellproof.guest.task.processes import others_alive, signal_all
from shellproof.guest.task.serving import HOME, PRIVATE, Frame, TaskSupervisor
from shellproof.guest.task.treediff import PristineTree

AGENT_ID = 1000
GRACE_SECONDS = 2
# A fixed date gives the same starting commit in every run, which a replay needs.
FIRST_COMMIT = {f"GIT_{who}_DATE": "2000-01-01T00:00:00Z" for who in ("AUTHOR", "COMMITTER")}


class WorkspaceSupervisor(TaskSupervisor):
    _pipe: verifying.ReportPipe | None = None

    def operations(self) -> dict[str, Callable[[Frame], Frame]]:
        return super().operations() | {"prepare": self._prepare, "finish": self._finish}

    def _prepare(self, frame: Frame) -> Frame:
        account = {"user": AGENT_ID, "group": AGENT_ID, "extra_groups": []}
        reply = self._set_up(frame, account, {**os.environ, "HOME": HOME, "USER": "lab"})
        if frame["checkout"]:
            self._git("checkout", "--quiet", "--force", *frame["checkout"])
        elif not (self._workspace / ".git").exists():
            self._git("init", "--quiet", "--initial-branch=main")
            self._git("add", "--all", check=False)
            self._git("commit", "--quiet", "--allow-empty", "--no-verify", "--no-gpg-sign", "--message=Start")
        if frame["pristine"]:
            PRIVATE.mkdir(mode=0o700)
            self._pristine = PristineTree.take(self._workspace, PRIVATE)
            # A folder that is ignored whole is one entry, which ends in a slash.
            listing = ("-c", "core.fsmonitor=false", "ls-files", "-z", "--cached", "--others", "--ignored")
            ignored = self._git(*listing, "--exclude-standard", "--directory", check=False)[: MAX_FRAME // 8]
            reply["ignored"] = ignored.decode(errors="replace").split("\0")[:-1]
        if frame.get("apply"):
            links = verifying.links_into(frame["hidden"], self._workspace)
            verifying.apply_diff(frame["apply"], self._as_agent)
            reply["removed_links"] = verifying.remove_new_links(frame["hidden"], self._workspace, links)
        self._reports: str = frame.get("reports", "")
        # A report that came with the diff or with the starting tree says nothing about this run.
        for path in verifying.report_files(self._workspace, self._reports):
            path.unlink()
        if frame.get("report_pipe"):
            self._pipe = verifying.ReportPipe(frame["report_pipe"], AGENT_ID)
        return reply

    def _git(self, *arguments: str, check: bool = True, seconds: float = 600) -> bytes:
        """Runs git as the agent's user, because the repository's configuration can make git run anything."""
        options = {"env": self._env | FIRST_COMMIT, **self._as_agent}
        done: subprocess.CompletedProcess[Any] = subprocess.run(
            ["git", *arguments], capture_output=True, timeout=seconds, **options
        )
        if check and done.returncode:
            said = done.stderr.decode(errors="replace")[-500:]
            raise Refusal(f"git {arguments[0]} failed in {self._workspace}: {said}")
        return bytes(done.stdout)

    def _end_agent(self) -> None:
        """TERM, then KILL, for all in the container but its init and this process. The diff needs a still tree."""
        deadline, number = time.monotonic() + GRACE_SECONDS, int(signal.SIGTERM)
        while others_alive():
            signal_all(number)
            time.sleep(0.02)
            number = signal.SIGKILL if time.monotonic() > deadline else 0

    def _finish(self, frame: Frame) -> Frame:
        for sender in filter(None, (*self._senders, self._output)):
            sender.join()
        if self._pipe:
            for event in data_events(
                "report", self._pipe.close() + verifying.read_reports(self._workspace, self._reports)
            ):
                self._channel.send(event)
        return self._send_diff(self._pristine, ignore=True, keep=self._tracked()) if self._pristine else {}

    def _tracked(self) -> list[bytes]:
        """What the agent added in spite of .gitignore belongs in the diff. A damaged .git just adds nothing."""
        try:
            return self._git("-c", "core.fsmonitor=false", "ls-files", "-z", check=False, seconds=10).split(b"\0")
        except (OSError, subprocess.TimeoutExpired):
            return []
