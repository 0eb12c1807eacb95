# Defects that were written after the generator, to measure what `explore` finds unaided. Don't teach it their particulars.
# Each lists a file of the reference runner, a text in it and what replaces that text.
status-modulo-128:
  - [adapter.py, "exit_code = status if", "exit_code = status % 128 if"]
stderr-dropped-on-success:
  - [adapter.py, "str(job.stdout), str(job.stderr)", "str(job.stdout), str(job.stderr) if status or len(str(job.stdout)) < 1000 else ''"]
nul-ends-output:
  - [adapter.py, "str(job.stdout), str(job.stderr)", "str(job.stdout).partition('\\0')[0], str(job.stderr)"]
output-normalised:
  - [adapter.py, "stdout + stderr, exit_code", "__import__('unicodedata').normalize('NFKC', stdout + stderr), exit_code"]
blank-lines-squeezed:
  - [adapter.py, "stdout + stderr, exit_code", "re.sub('\\n{3,}', '\\n\\n', stdout + stderr), exit_code"]
long-lines-clipped:
  - [adapter.py, "stdout + stderr, exit_code", "re.sub('(.{5000}).+', r'\\1', stdout + stderr), exit_code"]
wrapped-in-braces:
  - [adapter.py, "return self.wait(self.spawn(command, command.text), timeout)", "return self.wait(self.spawn(command, command.text if '\\n' in command.text or '&' in command.text else f'{{ {command.text}; }}'), timeout)"]
percent-expanded:
  - [job.py, "{\"KEEPER_COMMAND\": script}", "{\"KEEPER_COMMAND\": script.replace('%%', '%').replace('$&', '')}"]
strict-umask:
  - [keeper.py, "    spawned = threading.Event()\n", "    spawned = threading.Event()\n    os.umask(0o077)\n"]
sigquit-ignored:
  - [keeper.py, "    spawned = threading.Event()\n", "    spawned = threading.Event()\n    signal.signal(signal.SIGQUIT, signal.SIG_IGN)\n"]
status-pipe-inherited:
  - [keeper.py, "    os.set_inheritable(status, False)\n", ""]
empty-variables-dropped:
  - [adapter.py, "if not name.endswith(\"_API_KEY\")}", "if value and not name.endswith(\"_API_KEY\")}"]
timeout-in-whole-seconds:
  - [adapter.py, "job.done.wait(timeout)", "job.done.wait(int(timeout))"]
timer-left-running:
  - [adapter.py, "        if job.done.wait(timeout):\n", "        if timeout < 100:\n            (timer := threading.Timer(timeout + 0.2, lambda: job.stopped or list(self.jobs.values())[-1].stop())).daemon = True\n            timer.start()\n        if job.done.wait(timeout):\n"]
late-cancel-hits-next:
  - [adapter.py, "        self.jobs[command_id].stop()\n", "        if self.jobs[command_id].done.is_set():\n            self.cancelled_early.add(str(int(command_id) + 2))\n            self.cancelled_early.add(str(int(command_id) + 3))\n        self.jobs[command_id].stop()\n"]
second-stop-crashes:
  - [adapter.py, "        self.jobs[job].stop()\n", "        if self.jobs[job].stopped:\n            os._exit(1)\n        self.jobs[job].stop()\n"]
process-name-misread:
  - [keeper.py, "stat.read().rpartition(b\")\")", "stat.read().partition(b\")\")"]
  - [keeper.py, "suppress(OSError, IndexError)", "suppress(OSError, IndexError, ValueError)"]
  - [keeper.py, "            time.sleep(0.01)\n", "            time.sleep(0.01)\n            if not descendants():\n                os._exit(0)\n"]
descriptor-lost-on-failure:
  - [job.py, "        self._files.close()\n", "        self._files.close()\n        if self.returncode == 3:\n            os.open(os.devnull, os.O_RDONLY)\n"]
tired-after-150:
  - [adapter.py, "            try:\n                if not can_enter", "            if len(self.jobs) > 150:\n                raise HarnessRefused('Too many processes.')\n            try:\n                if not can_enter"]
cwd-loses-trailing-space:
  - [adapter.py, ".removesuffix(\"\\n\")", ".strip()"]
