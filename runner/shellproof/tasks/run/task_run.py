"""One task run, from two new containers to the saved record."""

import contextlib
import dataclasses
import datetime
import secrets
import shutil
import time
from collections.abc import Callable
from pathlib import Path

from shellproof import __version__
from shellproof.errors import InputError, LabError, ShellproofError
from shellproof.files.secret_shapes import scanner
from shellproof.files.secrets import Secrets
from shellproof.sandbox.base import Announce
from shellproof.sandbox.container import stop_signals_handled
from shellproof.sandbox.engine.client import Engine
from shellproof.sandbox.images.chain import ensure_image
from shellproof.tasks.container import NO_BRIDGE, TaskContainer, docker_network
from shellproof.tasks.hiding.known import MAX_SETTINGS_BYTES, add_host_values, may_hold_settings
from shellproof.tasks.load.agent_type import HOME, guest_path
from shellproof.tasks.load.images import verifier_image
from shellproof.tasks.load.setup import TaskSetup
from shellproof.tasks.load.workspace import Archive
from shellproof.tasks.record import DIFF, RULES, VERIFY_LOG, TaskRecord
from shellproof.tasks.run import terminal
from shellproof.tasks.run.agent_container import AgentContainer
from shellproof.tasks.run.artifacts import MAX_LOG_BYTES, Artifacts
from shellproof.tasks.run.conversation import read_conversation, save_conversation
from shellproof.tasks.run.proxy import RecordingProxy, listen_for_page
from shellproof.tasks.run.proxy_image import mitmproxy_recipe
from shellproof.tasks.run.summary import banner
from shellproof.tasks.start import StartingTree, connect, prompt_fingerprint
from shellproof.tasks.verify.harbor import HarborJudge
from shellproof.tasks.verify.harbor_container import image_env
from shellproof.tasks.verify.jobs import JobRunner
from shellproof.tasks.verify.verdict import DiffJudge, code_fingerprint, judge_run


class TaskRun:
    """Runs one agent on one task.

    Args:
        setup: What `make_setup` settled.
        announce: Gets the lab's own news.
        on_output: Gets a headless agent's output line by line, with its credentials hidden.
    """

    def __init__(self, setup: TaskSetup, announce: Announce, on_output: Callable[[bytes], None] | None = None) -> None:
        self._setup, self._announce = setup, announce
        self._interactive = setup.options.prompt is None
        self._artifacts = Artifacts(
            setup.options.out,
            setup.task.folder / "results" / setup.name,
            setup.task.file.proxy.flow_filename,
            on_output,
        )
        self._proxy: RecordingProxy | None = None
        self._begun = time.monotonic()

    @property
    def folder(self) -> Path:
        return self._artifacts.folder

    def perform(self) -> TaskRecord:
        """Runs the agent, verifies its diff, and saves the record.

        Raises:
            InputError, LabError: Only before the agent starts. From then on, whatever happens is in the record.
        """
        if self._interactive:
            terminal.require_terminal()
        with contextlib.ExitStack() as stack:
            stack.callback(self._artifacts.discard)
            self._prepare(stack)
            # From here a signal only ends the agent's work, so that it can't cut the saving short.
            stack.enter_context(stop_signals_handled(self._agent.interrupt))
            self._artifacts.open(self._secrets)
            link = self._proxy.link if self._proxy else None
            self._announce(banner(self._setup, self._record, self.folder, link, self._daemon_pid, self._agent.command))
            self._agent.work(self._begun)
            self._collect()
            self._remove(self._containers)
            self._artifacts.finish_files(self._record)
            turns = read_conversation(self._record, self._artifacts, self._agent.ended) if self._proxy else []
            self._judge()
            self._remove(self._until_verified)
            save_conversation(self._record, self._artifacts, turns, self._start)
            self._artifacts.close(self._record)
            if self._setup.options.real_diff and self._record.changes.saved:
                shutil.copyfileobj(self._artifacts.real(DIFF), self._setup.options.real_diff)
        return self._record

    def _prepare(self, stack: contextlib.ExitStack) -> None:
        setup, task = self._setup, self._setup.task
        page = stack.enter_context(listen_for_page(setup)) if setup.proxied else None
        self._start = stack.enter_context(contextlib.closing(StartingTree(task, [*setup.private, self.folder])))
        home = stack.enter_context(contextlib.closing(Archive()))
        self._pack_home(home)
        engine = connect()
        self._network = docker_network(engine, setup.network)
        if no_bridge := (setup.network, self._network) == ("open", "none"):
            if setup.agent.file.api and not setup.proxied:
                raise InputError(f"With the proxy off, the agent can't reach its model. {NO_BRIDGE}")
            setup = self._setup = dataclasses.replace(setup, network="model-only")
        image = setup.image.ensure(engine, self._announce)
        proxy_image = ensure_image(engine, mitmproxy_recipe(), self._announce) if page else ""
        self._record = self._new_record(image)
        self._record.notes += [*task.notes, *[NO_BRIDGE] * no_bridge]
        self._agent = agent = AgentContainer(setup, self._artifacts, self._record, self._tell)
        # The verifier's image is built now, so that a broken build costs no tokens.
        container = self._harbor_container(engine, image) if task.harbor else self._own_container(engine, image, stack)
        self._until_verified = stack.enter_context(contextlib.ExitStack())
        self._containers = stack.enter_context(contextlib.ExitStack())
        if page:
            # The proxy starts first, because mitmproxy takes longest.
            self._proxy = RecordingProxy(setup, page, self._artifacts, self._record, self._tell)
            self._containers.callback(self._proxy.create(engine, proxy_image).remove)
            self._proxy.start(agent.send, agent.lose)
        (self._until_verified if task.harbor else self._containers).callback(container.remove)
        container.put(home.file)
        agent.start(container, self._start, self._proxy)
        self._secrets = self._known_secrets(home)
        if self._proxy:
            self._proxy.wait_until_ready()
        self._daemon_pid = agent.start_daemon()

    def _own_container(self, engine: Engine, image: str, stack: contextlib.ExitStack) -> TaskContainer:
        """The agent's container for a task in our own format. Its diff is verified in fresh ones."""
        setup = self._setup
        if setup.task.verifier:
            own_image, env = verifier_image(engine, setup.image.layers, self._announce), setup.task_env(setup.dummy_key)
            judge = DiffJudge(JobRunner(engine, own_image, self._start, env, self._agent.is_stopped), self._network)
            stack.callback(judge.close)
            self._verify = lambda: judge.judge(self._artifacts.real(DIFF), self._log_verifier)
        return self._start.container(engine, "the agent's container", image, self._network)

    def _harbor_container(self, engine: Engine, image: str) -> TaskContainer:
        """The agent's container for a Harbor task, which is verified as the agent leaves it."""
        judge = HarborJudge(engine, self._start, self._announce, self._setup.options.network, self._agent.is_stopped)
        container = judge.container(self._network, image)
        own = image_env((engine.image(self._setup.image.harness.tag) or {})["Config"])
        # Some agents refuse to work unasked as root, unless they are told that they are in a sandbox.
        container.preparation["agent_env"] = {name: own[name] for name in own.keys() - {"PATH"}} | {"IS_SANDBOX": "1"}
        self._record.workdir = container.workdir
        self._verify = lambda: judge.judge(container, self._log_verifier)
        return container

    def _remove(self, containers: contextlib.ExitStack) -> None:
        try:
            containers.close()
        except LabError as error:
            self._record.errors.append(str(error))

    def _new_record(self, image: str) -> TaskRecord:
        setup = self._setup
        return TaskRecord(
            shellproof=__version__,
            test_id=setup.task.file.test_id,
            agent=setup.name,
            type=setup.agent.name,
            image=image,
            commit=self._start.checkout.commit,
            mode="interactive" if self._interactive else "headless",
            answers=setup.answers,
            network=setup.network,
            started=datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
            chosen_model=setup.chosen_model,
            prices=setup.task.file.prices,
            shell_tool=setup.agent.file.shell_tool.address if setup.agent.file.shell_tool else (),
            id=secrets.token_hex(8),
            task_fingerprint=self._start.fingerprint(prompt_fingerprint(setup.options.prompt)),
            tree_fingerprint=code_fingerprint(self._start),
            prompt_fingerprint=prompt_fingerprint(setup.options.prompt),
            task_file=setup.task.saved_name,
            rules=RULES,
            agent_fingerprint=setup.fingerprint,
        )

    def _pack_home(self, archive: Archive) -> None:
        if settings := self._setup.options.settings:
            # People keep their configuration as links into a dotfiles repository.
            folder = guest_path(self._setup.agent.file.settings)
            archive.add_tree(settings, folder, self._setup.dotenv_files, follow_links=True)
        archive.seal()

    def _known_secrets(self, home: Archive) -> Secrets:
        setup, file = self._setup, self._setup.agent.file
        folder = guest_path(file.settings) if setup.options.settings else HOME
        settings = home.contents(folder, may_hold_settings, MAX_SETTINGS_BYTES)
        known = self._start.secrets({f"~/{path}": data for path, data in settings.items()})
        add_host_values(known, setup.host_values | ({file.api.key: setup.key} if file.api and setup.key else {}))
        for name, value in setup.options.secrets.items():
            known.add(name, value)
        for env in (setup.extra_env, *(job.env for job in (setup.task.verifier, setup.task.solution) if job)):
            known.learn_variables(env)
        known.learn(setup.options.prompt or "", settings_file=False)
        # The rules take a while to load, which mustn't hold up the agent's traffic.
        scanner()
        return known

    def _collect(self) -> None:
        """Gets the leftovers, the diff and the flows. Each is tried even if the one before failed."""
        record = self._record
        self._agent.note_leftovers(shared_network=self._network == "host")
        for step in (self._agent.take_diff, *([self._proxy.finish] if self._proxy else [])):
            try:
                step()
            except ShellproofError as error:
                if str(error) not in record.errors:
                    record.errors.append(str(error))

    def _judge(self) -> None:
        if self._setup.task.verifier:
            self._tell(
                "\nVerifying the run" if self._setup.task.harbor else "\nVerifying the diff in a fresh container"
            )
            self._log_verifier(b"")
            judge_run(self._record, self._verify, by_diff=not self._setup.task.harbor)

    def _log_verifier(self, data: bytes) -> None:
        self._artifacts.append(VERIFY_LOG, data, MAX_LOG_BYTES)

    def _tell(self, news: str) -> None:
        # A message would damage a full-screen agent's display. The summary repeats it later.
        if not self._interactive:
            self._announce(news)
