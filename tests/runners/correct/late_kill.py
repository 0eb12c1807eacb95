import asyncio
import contextlib
import os
import signal
import subprocess
import threading

from marked_tree import kill_marked, mark_of, signal_marked, start_janitor, with_mark

from shellproof.guest.api import Adapter, HarnessRefused, Result, await_call

KEPT_BYTES = 30_000
# How long last words are waited for after SIGTERM.
LISTEN_SECONDS = 1


class Job:
    def __init__(self, script, cwd, mark, grace):
        self.mark, self.grace, self.stopped = mark, grace, False
        self.loop = asyncio.get_running_loop()
        self.ended, self.interrupted = asyncio.Event(), asyncio.Event()
        self.process = subprocess.Popen(
            with_mark(mark, ["bash", "-c", script]),
            cwd=cwd if os.path.isdir(cwd) else "/",
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
        self.output = {self.process.stdout: b"", self.process.stderr: b""}
        self.cut = False
        for pipe in self.output:
            os.set_blocking(pipe.fileno(), False)
            self.loop.add_reader(pipe, self.read, pipe)
        self.watcher = self.loop.create_task(self.watch())

    def read(self, pipe):
        with contextlib.suppress(BlockingIOError):
            data = os.read(pipe.fileno(), 1 << 20)
            self.cut |= len(self.output[pipe]) + len(data) > KEPT_BYTES
            self.output[pipe] = (self.output[pipe] + data)[-KEPT_BYTES:]
            if not data:
                self.loop.remove_reader(pipe)
                pipe.close()

    async def watch(self):
        while self.process.poll() is None:
            await asyncio.sleep(0.01)
        self.ended.set()
        self.interrupted.set()

    async def stop(self):
        self.stopped = self.stopped or not self.ended.is_set()
        signal_marked(self.mark, signal.SIGTERM)
        self.loop.call_later(self.grace, kill_marked, self.mark)
        await asyncio.sleep(LISTEN_SECONDS)
        self.interrupted.set()

    def result(self, outcome=None):
        for pipe in self.output:
            if not pipe.closed:
                self.read(pipe)
        text = "(…)\n" * self.cut + "".join(data.decode(errors="replace") for data in self.output.values())
        outcome = outcome or ("stopped" if self.stopped else "exited" if self.ended.is_set() else "still-running")
        # A death by a signal is reported as a shell would report it.
        code = self.process.returncode if outcome == "exited" else None
        return Result(outcome, text, text, 128 - code if code and code < 0 else code)


class LateKill(Adapter):
    def __init__(self, launch):
        super().__init__(launch)
        self.prefix, self.janitor = start_janitor()
        self.jobs = {}
        self.loop = asyncio.new_event_loop()
        threading.Thread(target=self.loop.run_forever, daemon=True).start()

    def on_loop(self, work):
        return asyncio.run_coroutine_threadsafe(work, self.loop).result()

    async def spawn(self, command):
        mark, grace = mark_of(self.prefix, command.id), self.launch.capabilities["grace"]
        try:
            self.jobs[command.id] = Job(command.text, self.launch.workdir, mark, grace)
        except OSError as error:
            raise HarnessRefused(f"The command can't be started: {error}") from error
        return self.jobs[command.id]

    async def finish(self, command):
        job = await self.spawn(command)
        try:
            await asyncio.wait_for(job.interrupted.wait(), command.timeout)
        except TimeoutError:
            await job.stop()
            return job.result("timed-out")
        return job.result()

    async def end(self, job):
        await self.jobs[job].stop()

    async def describe(self, job):
        return self.jobs[job].result()

    def run(self, command):
        return self.on_loop(self.finish(command))

    def start(self, command):
        self.on_loop(self.spawn(command))
        return Result("still-running", "started", job=command.id)

    def poll(self, job):
        return self.on_loop(self.describe(job))

    def stop(self, job):
        self.cancel(job)
        return self.poll(job)

    def cancel(self, command_id):
        await_call(self.jobs, command_id)
        self.on_loop(self.end(command_id))
