"""One task run, from two new containers to the saved record."""

import contextlib
import dataclasses
import datetime
import math
import queue
import secrets
import shlex
import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from shellproof import __version__
from shellproof.errors import InputError, LabError, ShellproofError
from shellproof.files.records import pretty_json
from shellproof.files.secret_shapes import scanner
from shellproof.files.secrets import Secrets, names_in
from shellproof.guest.common.wire import unpacked
from shellproof.sandbox.base import Announce
from shellproof.sandbox.connection import Frame
from shellproof.sandbox.container import stop_signals_handled
from shellproof.sandbox.images.chain import ensure_image
from shellproof.tasks.container import NO_BRIDGE, docker_network
from shellproof.tasks.hiding.known import MAX_SETTINGS_BYTES, add_host_values, may_hold_settings
from shellproof.tasks.load.agent_type import HOME, fill, guest_path
from shellproof.tasks.load.images import verifier_image
from shellproof.tasks.load.setup import TaskSetup
from shellproof.tasks.load.workspace import Archive
from shellproof.tasks.record import DIFF, OUTPUT, START_FILES, TRAJECTORY, VERIFY_LOG, Outcome, TaskRecord
from shellproof.tasks.run import terminal
from shellproof.tasks.run.artifacts import MAX_LOG_BYTES, Artifacts
from shellproof.tasks.run.leftovers import find_leftovers
from shellproof.tasks.run.proxy import RecordingProxy, listen_for_page
from shellproof.tasks.run.proxy_image import mitmproxy_recipe
from shellproof.tasks.run.summary import banner
from shellproof.tasks.start import StartingTree, connect
from shellproof.tasks.traffic.atif import as_atif
from shellproof.tasks.traffic.flows import HttpExchange, exchanges_in
from shellproof.tasks.traffic.outage import provider_error
from shellproof.tasks.traffic.prices import run_cost
from shellproof.tasks.traffic.reader import turns_of
from shellproof.tasks.traffic.records import ModelTurn, count_turns, main_model
from shellproof.tasks.verify.jobs import JobRunner
from shellproof.tasks.verify.verdict import judge_run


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
        # The first ending counts. It is a SimpleQueue, because a signal handler can safely put into one.
        self._endings: queue.SimpleQueue[tuple[Outcome, int | None]] = queue.SimpleQueue()
        self._interrupted = False
        self._turns: list[ModelTurn] = []
        # The PIDs of the supervisor, the daemon and the agent, which are no leftovers.
        self._ours: list[int] = []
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
            stack.enter_context(stop_signals_handled(self._interrupt))
            self._artifacts.open(self._secrets)
            self._work()
            self._collect()
            try:
                self._containers.close()
            except LabError as error:
                self._record.errors.append(str(error))
            self._artifacts.finish_files(self._record)
            self._read_conversation()
            self._judge()
            self._save_conversation()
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
        if task.verifier:
            # It is built now, so that a broken build costs no tokens.
            own_image = verifier_image(engine, task, setup.image.layers, self._announce)
            self._jobs = JobRunner(engine, own_image, self._start, setup.task_env(setup.dummy_key), self._is_stopped)
        self._record = self._new_record(image)
        self._record.notes += [NO_BRIDGE] * no_bridge
        self._containers = stack.enter_context(contextlib.ExitStack())
        if page:
            # The proxy starts first, because mitmproxy takes longest.
            self._proxy = RecordingProxy(setup, page, self._artifacts, self._record, self._tell)
            self._containers.callback(self._proxy.create(engine, proxy_image).remove)
            self._proxy.start(lambda frame: self._container.send(frame), self._lose)
        self._container = self._start.container(engine, "the agent's container", image, self._network)
        self._containers.callback(self._container.remove)
        self._container.put(home.file)
        self._container.start({}, self._handlers(), self._lose)
        self._start_supervisor()
        self._secrets = self._known_secrets(home)
        if self._proxy:
            self._proxy.wait_until_ready()
        self._daemon_pid = self._start_daemon()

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
            workdir=setup.task.workdir,
            id=secrets.token_hex(8),
            task_fingerprint=self._start.fingerprint(setup.options.prompt),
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

    def _handlers(self) -> dict[str, Callable[[Frame], object]]:
        artifacts, daemon = self._artifacts, self._setup.agent.file.daemon
        handlers: dict[str, Callable[[Frame], object]] = {
            "output": self._output,
            "diff": lambda frame: artifacts.append(DIFF, unpacked(frame)),
            "plan": lambda frame: artifacts.save_plan(frame["path"], frame["name"], unpacked(frame)),
            "agent-ended": lambda frame: self._endings.put(("exited", frame["status"])),
        }
        if self._proxy:
            handlers["model"] = self._proxy.container.send
        if daemon:
            handlers["log"] = lambda frame: artifacts.append(daemon.log, unpacked(frame), MAX_LOG_BYTES)
            handlers["daemon-ended"] = self._note_daemon_end
        return handlers

    def _start_supervisor(self) -> None:
        setup, proxy = self._setup, self._setup.task.file.proxy
        # On the host's network, "every address" would offer the proxy to the whole LAN.
        host = "127.0.0.1" if proxy.listen_host in ("0.0.0.0", "localhost") else proxy.listen_host
        reply = self._container.ask(
            "prepare",
            listen=[host, proxy.listen_port] if self._proxy else None,
            pristine=True,
            **self._start.preparation(),
        )
        self._record.version, self._start.ignored = reply["version"], set(reply["ignored"])
        self._ours.append(reply["supervisor"])
        self._proxy_port = reply.get("port")
        address = f"[{host}]" if ":" in host else host
        self._values = setup.values(f"http://{address}:{self._proxy_port}" if self._proxy else None)
        # With the proxy off, the key is real, and may be in the environment alone.
        values = self._values | {"key": setup.dummy_key}
        files = {guest_path(path): fill(text, values) for path, text in setup.agent.file.file_texts.items()}
        if self._interactive and (command := setup.command(values)):
            files[f"{HOME}/.local/bin/agent"] = f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n'
        daemon = setup.agent.file.daemon
        programs = [*setup.command(values)[:1], *([daemon.command[0], *daemon.ready[:1]] if daemon else [])]
        self._container.ask("write-files", files=files, programs=programs, path=setup.env(values).get("PATH"))

    def _start_daemon(self) -> int | None:
        if not (daemon := self._setup.agent.file.daemon):
            return None
        self._artifacts.append(daemon.log, b"")
        argv, env = fill(daemon.command, {"url": self._values["url"]}), self._setup.env(self._values)
        reply = self._container.ask(
            "daemon", argv=argv, env=env, log=daemon.log, ready=daemon.ready, seconds=daemon.ready_seconds
        )
        self._ours.append(reply["pid"])
        return int(reply["pid"])

    def _work(self) -> None:
        setup, record, file = self._setup, self._record, self._setup.agent.file
        link = self._proxy.link if self._proxy else None
        self._announce(banner(setup, record, self.folder, link, self._daemon_pid, setup.command(self._values)))
        order: Frame = {
            "argv": setup.command(self._values),
            "env": setup.env(self._values),
            "stdin": "" if setup.prompt_is_argument else setup.options.prompt,
            "size": None,
            "plans": [guest_path(folder, setup.task.workdir) for folder in file.plans],
            "plan_suffixes": file.plan_suffixes,
        }
        with contextlib.ExitStack() as screen:
            if self._interactive:
                env = terminal.terminal_env() | {"PS1": rf"{setup.agent.name}:\w\$ "} | setup.env(self._values)
                order |= {"argv": ["bash", "--norc", "-i"], "env": env, "size": terminal.terminal_size()}
                screen.enter_context(terminal.joined(self._container.send, self._interrupt))
            else:
                self._artifacts.append(OUTPUT, b"")
            started = time.monotonic()
            try:
                self._ours.append(self._container.ask("start", **order)["pid"])
                record.ready_seconds = round(time.monotonic() - self._begun, 3)
                record.outcome, record.exit_code = self._await_ending()
            except ShellproofError as error:
                record.errors.append(str(error))
            record.seconds = round(time.monotonic() - started, 3)

    def _await_ending(self) -> tuple[Outcome, int | None]:
        deadline = time.monotonic() + (self._setup.time_limit or math.inf)
        while (left := deadline - time.monotonic()) > 0:
            with contextlib.suppress(queue.Empty):
                return self._endings.get(timeout=min(left, 0.2))
            if self._is_stopped():
                return "interrupted", None
        return "timed-out", None

    def _collect(self) -> None:
        """Gets the leftovers, the diff and the flows. Each is tried even if the one before failed."""
        record = self._record
        try:
            shared, wait = self._network == "host", record.outcome == "exited"
            record.leftovers = find_leftovers(self._container, self._ours, self._proxy_port, shared, wait)
        except LabError as error:
            record.notes.append(f"What the agent left running is unknown. {error}")
        for step in (self._take_diff, *([self._proxy.finish] if self._proxy else [])):
            try:
                step()
            except ShellproofError as error:
                if str(error) not in record.errors:
                    record.errors.append(str(error))

    def _take_diff(self) -> None:
        reply, changes = self._container.ask("finish"), self._record.changes
        self._artifacts.append(DIFF, b"")
        changes.saved, changes.left_out, changes.left_out_count = True, reply["left_out"], reply["left_out_count"]

    def _read_conversation(self) -> None:
        record = self._record
        if not self._proxy:
            return
        try:
            turns = turns_of(self._exchanges())
            record.model, record.turns = main_model(turns), count_turns(turns)
            record.cost = run_cost(turns, record.prices)
            if record.traffic.failed:
                record.traffic.provider_error = provider_error(self._exchanges(), agent_failed=record.exit_code != 0)
        except InputError:
            record.notes.append("The flow file can't be read, so there is no transcript.")
        else:
            self._turns = turns
        if record.answers == "replay":
            record.lacking = names_in(repr([call.arguments for turn in self._turns for call in turn.calls]))
            record.departures += [
                f"the recording lacks the value of {name}, which a tool call needs" for name in record.lacking
            ]

    def _exchanges(self) -> Iterator[HttpExchange]:
        return exchanges_in(self._artifacts.real(name := self._record.traffic.flow_file), name)

    def _save_conversation(self) -> None:
        if self._turns:
            self._artifacts.append(TRAJECTORY, as_atif(self._record, self._turns))
        if any(turn.calls for turn in self._turns) and (texts := self._start.texts()) is not None:
            self._artifacts.append(START_FILES, pretty_json(texts))

    def _judge(self) -> None:
        if self._setup.task.verifier:
            self._tell("\nVerifying the diff in a fresh container")
            self._log_verifier(b"")
            judge_run(self._record, self._jobs, lambda: self._artifacts.real(DIFF), self._log_verifier, self._network)

    def _log_verifier(self, data: bytes) -> None:
        self._artifacts.append(VERIFY_LOG, data, MAX_LOG_BYTES)

    def _output(self, frame: Frame) -> None:
        if self._interactive:
            terminal.show(unpacked(frame))
        else:
            self._artifacts.append(OUTPUT, unpacked(frame), MAX_LOG_BYTES)

    def _note_daemon_end(self, frame: Frame) -> None:
        self._record.notes.append(f"The daemon ended by itself, with status {frame['status']}.")
        self._tell(self._record.notes[-1])

    def _tell(self, news: str) -> None:
        # A message would damage a full-screen agent's display. The summary repeats it later.
        if not self._interactive:
            self._announce(news)

    def _lose(self) -> None:
        self._endings.put(("lost", None))

    def _is_stopped(self) -> bool:
        return self._interrupted or bool(self._setup.options.stop and self._setup.options.stop.is_set())

    def _interrupt(self, *_: object) -> None:
        self._interrupted = True
        self._endings.put(("interrupted", None))
