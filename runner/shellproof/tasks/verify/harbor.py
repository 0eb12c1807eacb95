"""Judges a Harbor task as Harbor does. docs/harbor-tasks.md gives the rules."""

import contextlib
import json
import math
import posixpath
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import IO

from shellproof.compare.pairs import some_names
from shellproof.errors import InputError
from shellproof.sandbox.base import Announce
from shellproof.sandbox.connection import Frame
from shellproof.sandbox.engine.client import Engine
from shellproof.tasks.container import NO_BRIDGE, docker_network, open_network
from shellproof.tasks.load.file import Network
from shellproof.tasks.load.harbor_file import HarborArtifact
from shellproof.tasks.load.task import TaskJob
from shellproof.tasks.load.workspace import Archive
from shellproof.tasks.record import Verification
from shellproof.tasks.start import StartingTree
from shellproof.tasks.verify.harbor_container import HarborContainer
from shellproof.tasks.verify.jobs import Log, Verdict

_ARTIFACTS = "/lab/artifacts.tar"
_NO_NETWORK = re.compile(
    rb"(?i)temporary failure (resolving|in name resolution)|(could not|unable to) resolve host|dns error|"
    rb"network is unreachable|EAI_AGAIN|ENOTFOUND"
)


class HarborJudge:
    """Builds a Harbor task's images, makes its containers, and verifies what was done in one.

    Args:
        engine: The engine.
        start: The task's hidden files.
        announce: Gets news of image builds.
        chosen: The network that the user chose, if any.
        stopped: Is asked several times a second whether the user wants to stop.

    Raises:
        InputError: An image can't be built.
    """

    def __init__(
        self,
        engine: Engine,
        start: StartingTree,
        announce: Announce,
        chosen: Network | None,
        stopped: Callable[[], bool] = lambda: False,
    ) -> None:
        assert start.task.harbor
        assert start.task.verifier
        self._engine, self._start, self._chosen, self._stopped = engine, start, chosen, stopped
        self._parts, self._file, self._verifier = start.task.harbor, start.task.harbor.file, start.task.verifier
        self._image = self._parts.image.build(engine, announce)
        own = self._parts.verifier_image
        self._verifier_image = own.build(engine, announce) if own else self._image
        wants_network = self._file.verifier_environment.is_public(self._file.verifier.network_mode)
        self._verifier_network = self._network(wants_network, shared=not self._file.is_separate)
        self._withheld = wants_network and self._verifier_network == "none"
        # Why the verifier lacks the network that the task allows it. Empty when it doesn't.
        why = "`--network model-only` closes it." if chosen == "model-only" else NO_BRIDGE
        self.network_note = f"The task allows its verifier a network, and here it has none. {why}" * self._withheld

    def container(self, network: str, image: str = "") -> HarborContainer:
        """The container for an agent with its image and network, or for the solution. It isn't started yet."""
        file, tag = self._file, image or self._image.recipe.tag
        phases = [self._network(file.environment.is_public(), shared=True), network]
        phases += [] if file.is_separate else [self._verifier_network]
        config, limits = self._image.config, self._start.limits
        container = HarborContainer(self._engine, tag, config, file.environment, limits, phases, self._stopped)
        container.health_checks += filter(None, [file.environment.healthcheck])
        container.preparation["user"] = str(file.agent.user)
        return container

    def require_judgeable(self, announce: Announce) -> None:
        """Raises InputError if the verifier downloads, has no network here, and isn't shown to work without."""
        if self._withheld and self._parts.download:
            announce(f"Checking that {self._start.task.file.test_id} can be judged with no network")
            if not self._solution_passes():
                raise InputError(f"{self._start.task.folder}/{self._parts.download} downloads. {self.network_note}")

    def try_out(self, solution: TaskJob | None, log: Log, solution_log: Log = lambda _: None) -> tuple[Verdict, Frame]:
        """Verifies a fresh container, untouched or after the solution. Also returns how the solution ended."""
        network = docker_network(self._engine, self._chosen or self._start.task.file.network)
        with _running(self.container(network)) as container:
            ending: Frame = {}
            if solution:
                container.put(self._start.hidden(solution))
                order: Frame = {
                    "user": str(self._file.agent.user),
                    "env": solution.env,
                    "log": "/logs/agent/oracle.txt",
                }
                ending = container.run(
                    f"({solution.command})", solution.seconds, solution_log, script=solution.command, **order
                )
            return self._verify(container, log), ending

    def judge(self, container: HarborContainer, log: Log) -> Verdict:
        """Verifies an agent's container. A failure that isn't the agent's gives no verdict."""
        offline = []

        def watch(data: bytes) -> None:
            offline.extend(_NO_NETWORK.findall(data)[:1])
            log(data)

        verdict = self._verify(container, watch)
        if not verdict.solved and self._withheld and offline and not self._solution_passes():
            return verdict.changed(None, f" But it failed to reach the network. {self.network_note}")
        if verdict.solved is None:
            jobs = [None, *filter(None, [self._start.task.solution])]
            if any(self.try_out(job, lambda _: None)[0].verification.reward is not None for job in jobs):
                return verdict.changed(False, " Without the agent's work, it does give a reward.")
            return verdict.changed(None, " It gives none without the agent's work either, so it can't judge.")
        return verdict

    def _solution_passes(self) -> bool:
        solution = self._start.task.solution
        return bool(solution and self.try_out(solution, lambda _: None)[0].solved)

    def _network(self, public: bool, shared: bool) -> str:
        """A container can't leave the host's network, so that choice holds for all of its phases."""
        if self._chosen == "host":
            return "host" if public or shared else "none"
        return open_network(self._engine) if public and self._chosen != "model-only" else "none"

    def _verify(self, container: HarborContainer, log: Log) -> Verdict:
        job, file = self._verifier, self._file
        for hook in file.verifier.collect:
            container.run(hook.command, hook.timeout_sec, lambda _: None, user=str(hook.user))
        with contextlib.ExitStack() as stack:
            if file.is_separate:
                container = self._hand_over(container, stack)
            else:
                container.next_phase()
            if job.files:
                container.put(self._start.hidden(job))
            order = {"user": str(file.verifier.user), "env": job.env, "log": "/logs/verifier/test-stdout.txt"}
            started = time.monotonic()
            ending = container.run(f"({job.command})", job.seconds, log, "verify", script=job.command, **order)
        solved, reason, reward = read_reward(ending, job.seconds, self._tests_name_json())
        if ending.get("removed_links"):
            reason += f" Links into its hidden files were removed first: {some_names(ending['removed_links'])}."
        seconds = round(time.monotonic() - started, 3)
        return Verdict(solved, Verification(reason=reason, exit_code=ending["status"], seconds=seconds, reward=reward))

    def _hand_over(self, agents: HarborContainer, stack: contextlib.ExitStack) -> HarborContainer:
        """Starts a separate verifier's container, which gets nothing of the agent's but the task's `artifacts`."""
        given = [HarborArtifact(each) if isinstance(each, str) else each for each in self._file.artifacts]
        artifacts = {"/logs/artifacts": ()} | {
            posixpath.normpath(posixpath.join("/", each.source)): each.exclude for each in given
        }
        packed: IO[bytes] = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        agents.wait_for("pack", self._verifier.seconds + 900, packed.write, artifacts=list(artifacts.items()))
        agents.remove()
        archive = stack.enter_context(contextlib.closing(Archive()))
        archive.add_file(packed, _ARTIFACTS)
        archive.seal()
        environment, image = self._file.verifier_environment, self._verifier_image
        phases = [self._network(environment.is_public(), shared=False), self._verifier_network]
        phases = [self._verifier_network] * 2 if "host" in phases else phases
        own = HarborContainer(
            self._engine, image.recipe.tag, image.config, environment, self._start.limits, phases, self._stopped
        )
        own.preparation["user"] = str(self._file.verifier.user)
        own.put(archive.file)
        stack.enter_context(_running(own)).wait_for("unpack", 900, sources=list(artifacts), archive=_ARTIFACTS)
        return own

    def _tests_name_json(self) -> bool:
        """Whether the task's own tests may be what wrote a reward.json."""
        files = [path for path in (self._start.task.folder / "tests").rglob("*") if path.is_file()]
        small = [path for path in files if path.stat().st_size < 1024 * 1024]
        return not files or any(re.search(rb"reward\.json|reward.?kit", path.read_bytes()) for path in small)


@contextlib.contextmanager
def _running(container: HarborContainer) -> Iterator[HarborContainer]:
    with contextlib.ExitStack() as stack:
        stack.callback(container.remove)
        container.start({}, {}, lambda: None)
        container.prepare(pristine=False)
        yield container


def read_reward(ending: Frame, seconds: float, json_expected: bool = True) -> tuple[bool | None, str, float | None]:
    """Whether the verifier's reward means solved, the reason, and the reward. The exit status doesn't count.

    `solved` is None when there is no reward. `json_expected` is false when the tests never write a reward.json.
    """
    status, files = ending["status"], ending.get("rewards")
    if status is None:
        return None, f"The verifier didn't end within {seconds:g} s.", None
    if not files:
        return (
            None,
            f"The verifier wrote no reward file, and exited with status {status}. {ending.get('problem', '')}".strip(),
            None,
        )
    name = "reward.json" if "reward.json" in files and (json_expected or len(files) == 1) else "reward.txt"
    if (text := files[name]) is None:
        return None, f"{name} isn't a plain file.", None
    if (reward := _reward_in(name, text)) is None:
        return None, f"{name} holds no reward: {text[:60]!r}.", None
    if reward >= 1 and ending.get("rewritten"):
        return False, "A process went on writing the reward after the verifier had ended.", None
    return reward >= 1, f"The reward is {reward:g}.", reward


def _reward_in(name: str, text: str) -> float | None:
    """In JSON it is the key `reward`, or else the lowest of all values."""
    try:
        found = json.loads(text) if name.endswith(".json") else {"reward": float(text)}
        return float(found.get("reward", min(found.values()))) if all(map(math.isfinite, found.values())) else None
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError):
        return None
