import contextlib
import os
import select
import signal
import subprocess
import tempfile
import threading
import time

from marked_tree import kill_marked, mark_of, signal_marked, start_janitor, with_mark

from shellproof.guest.api import Adapter, Result, calling_harness

SHOWN_BYTES = 4096
# It always waits this long between SIGTERM and SIGKILL.
TERM_SECONDS = 2


class Spooling(Adapter):
    def __init__(self, launch):
        super().__init__(launch)
        self.prefix, self.janitor = start_janitor()
        self.processes, self.files, self.offsets = {}, {}, {}
        self.spooling = threading.Lock()

    def spawn(self, command):
        with calling_harness(OSError):
            descriptor, path = tempfile.mkstemp()
            os.close(descriptor)
            self.processes[command.id] = subprocess.Popen(
                with_mark(mark_of(self.prefix, command.id), ["/bin/sh", "-c", command.text]),
                cwd=self.launch.workdir,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        self.files[command.id], self.offsets[command.id] = path, 0
        os.set_blocking(self.processes[command.id].stdout.fileno(), False)
        threading.Thread(target=self.spool_until_closed, args=(command.id,), daemon=True).start()

    def spool_until_closed(self, job):
        pipe, waiting = self.processes[job].stdout, select.poll()
        waiting.register(pipe, select.POLLIN)
        while not pipe.closed:
            waiting.poll(200)
            self.spool(job)

    def spool(self, job):
        """A command that had the file itself could empty it, with `>/dev/stdout`."""
        pipe = self.processes[job].stdout
        with self.spooling, open(self.files[job], "ab") as log, contextlib.suppress(BlockingIOError):
            if not pipe.closed and not log.write(os.read(pipe.fileno(), 1 << 20)):
                pipe.close()

    def run(self, command):
        self.spawn(command)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.processes[command.id].wait(command.timeout)
        return self.poll(command.id)

    def start(self, command):
        self.spawn(command)
        return self.poll(command.id)

    def poll(self, job):
        code = self.processes[job].poll()
        self.spool(job)
        with open(self.files[job], "rb") as log:
            log.seek(self.offsets[job])
            text = log.read(SHOWN_BYTES).decode(errors="replace")
            shown_until, self.offsets[job] = log.tell(), log.seek(0, os.SEEK_END)
        path = self.files[job] if shown_until < self.offsets[job] else None
        if code is None:
            return Result("still-running", text, text, job=job, full_output_path=path)
        return Result("exited", text, text, code or None, full_output_path=path)

    def stop(self, job):
        signal_marked(mark_of(self.prefix, job), signal.SIGTERM)
        time.sleep(TERM_SECONDS)
        kill_marked(mark_of(self.prefix, job))
        self.processes[job].wait()
        result = self.poll(job)
        return Result("stopped", result.raw, result.output)

    def close(self):
        for path in self.files.values():
            with contextlib.suppress(FileNotFoundError):
                os.unlink(path)
