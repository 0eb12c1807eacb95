# Small changes to the reference runner: one realistic defect each. `edits` lists a file, a text in it and what replaces
# that text. `fails` names fixtures, and exactly the checks that must fail there.
timeout-fires-late:
  edits: [[adapter.py, "job.done.wait(timeout)", "job.done.wait(timeout + 3)"]]
  fails: {timeout-process-tree: [fires-on-time]}
timeout-is-doubled:
  edits: [[adapter.py, "job.done.wait(timeout)", "job.done.wait(timeout * 2)"]]
  fails: {timeout-deadline: [fires-on-time]}
answers-late:
  edits: [[adapter.py, "    status = job.returncode\n", "    status = job.returncode\n    threading.Event().wait(4)\n"]]
  fails:
    exit-on-time: [answers-promptly]
    cancel-running: [answers-promptly]
    background-server-lifecycle: [stop-answers-promptly]
answers-after-silence:
  edits: [[adapter.py, "if job.done.wait(timeout):", "if job.done.wait(timeout if 'gate' in job.script else 0.5) or True:"],
          [job.py, "        self.stopped = False\n", "        self.stopped, self.script = False, script\n"]]
  fails: {exit-on-time: [waits-past-closed-output, waits-through-silence]}
stop-sends-only-term:
  edits:
    - [adapter.py, "        self.jobs[job].stop()\n", "        self.jobs[job].terminate()\n"]
    - &terminate
      - job.py
      - "    def stop(self)"
      - |2-
            def terminate(self):
                self.stopped = True
                shell = subprocess.getoutput(f"ps -o pid= --ppid {self._keeper.pid}").split()[0]
                os.killpg(int(shell), 15)
                self.done.wait(0.5)

            def stop(self)
  fails: {stop-term-ignored: [child-killed, job-killed]}
cancel-sends-only-term:
  edits:
    - [adapter.py, "self.jobs[command_id].stop()", "self.jobs[command_id].terminate(); self.jobs[command_id].done.set()"]
    - *terminate
  fails: {cancel-process-tree: [stubborn-tree-killed], cancel-detached-child: [escapee-gone]}
kills-after-answering:
  edits:
    - - job.py
      - "        self._lifeline.close()\n        self._pump.join()\n"
      - "        threading.Timer(4, self._lifeline.close).start()\n        self.done.set()\n"
  fails:
    background-server-lifecycle: [gone-when-reported]
    timeout-process-tree: [gone-when-reported]
    cancel-running: [gone-when-reported]
drops-unfinished-line:
  edits: [[adapter.py, "    raw = {", "    stdout = stdout[: stdout.rfind('\\n') + 1] if job.stopped else stdout\n    raw = {"]]
  fails:
    output-after-kill: [unfinished-line-before-timeout, unfinished-line-before-stop]
    output-after-cancel: [unfinished-line-before-cancel]
drops-output-of-the-killed:
  edits: [[adapter.py, "    raw = {", "    stdout = '' if job.stopped or killer else stdout\n    raw = {"]]
  fails:
    output-after-cancel: [output-before-cancel, unfinished-line-before-cancel]
    signal-exit-status: [output-before-signal]
    graceful-term: [last-words-kept, last-words-after-stop]
names-the-wrong-signal:
  edits: [[adapter.py, "signal_name(-status)", "'SIGTERM'"]]
  fails: {signal-exit-status: [names-sigkill, names-sigalrm]}
leaks-when-killed:
  edits:
    - [job.py, "        self._keeper.wait()\n        self._finish()\n", "        self._finish()\n        if self.stopped:\n            return\n        self._keeper.wait()\n"]
  fails:
    no-leak-after-kill:
      [descriptors-after-timeouts, descriptors-after-stops, descriptors-after-cancels,
       reaped-after-timeouts, reaped-after-stops, reaped-after-cancels]
leaks-threads:
  edits: [[job.py, "        self._pump.start()\n", "        self._pump.start()\n        threading.Thread(target=threading.Event().wait, daemon=True).start()\n"]]
  fails: {no-descriptor-leak: [threads-flat]}
failure-kills-siblings:
  edits:
    - - adapter.py
      - "        if job.done.wait(timeout):\n"
      - "        if job.done.wait(timeout):\n            job.returncode == 3 and self.close()\n"
  fails: {parallel-failure: [sibling-spared, sibling-finishes, sibling-succeeds]}
cancel-ends-the-session:
  edits:
    - [adapter.py, "        self.jobs[command_id].stop()\n", "        self.jobs[command_id].stop()\n        self.run = lambda command: Result('refused', 'The session has ended.')\n"]
  fails: {escape-during-command: [session-goes-on]}
cancel-kills-all:
  edits: [[adapter.py, "        self.jobs[command_id].stop()\n", "        self.close()\n"]]
  fails: {cancel-spares-others: [older-command-spared, newer-command-spared, job-spared]}
timeout-kills-all:
  edits: [[adapter.py, "        job.stop()\n        return describe(job, \"timed-out\")", "        self.close()\n        return describe(job, \"timed-out\")"]]
  fails: {timeout-spares-others: [other-command-returns, other-command-succeeds, job-spared]}
stop-kills-commands:
  edits:
    - [adapter.py, "        self.jobs[job].stop()\n", "        for each in {job} | (self.jobs.keys() - self.background):\n            self.jobs[each].stop()\n"]
    - [adapter.py, "        return Result(\"still-running\"", "        self.background.add(command.id)\n        return Result(\"still-running\""]
    - [adapter.py, "        self.cwd = launch.workdir\n", "        self.cwd, self.background = launch.workdir, set()\n"]
  fails: {stop-spares-others: [running-command-spared]}
poll-gives-no-output:
  edits: [[adapter.py, "    def poll(self, job: str) -> Result:\n", "    def poll(self, job):\n        return dataclasses.replace(self.check(job), output='')\n\n    def check(self, job):\n"]]
  fails: {job-status: [stdout-while-running, stderr-while-running, last-output-kept]}
runs-for-ever:
  edits: [[adapter.py, "\"exited\" if self.jobs[job].done.is_set() else \"still-running\"", "\"still-running\""]]
  fails: {job-status: [says-ended, says-stopped]}
jobs-always-succeed:
  edits:
    - [adapter.py, "describe(self.jobs[job], \"exited\" if self.jobs[job].done.is_set() else \"still-running\")", "dataclasses.replace(describe(self.jobs[job], 'exited'), exit_code=0, signal=None)"]
    - [adapter.py, "describe(self.jobs[job], \"stopped\")", "self.poll(job)"]
  fails: {job-status: [says-running, job-status-kept, stop-is-no-success, stopped-job-is-no-success]}
cancel-succeeds:
  edits: [[adapter.py, "describe(job, \"stopped\" if job.stopped else \"exited\")", "Result('exited', 'done', exit_code=0)"]]
  fails: {cancel-running: [not-a-success, next-runs]}
cuts-at-4-kb:
  edits: [[adapter.py, "stdout + stderr, exit_code", "(stdout + stderr)[-4096:], exit_code"], [adapter.py, "json.dumps(raw, ensure_ascii=False)", "outcome"]]
  fails: {output-whole: [8-kb-whole, 24-kb-whole, 100-kb-whole, stderr-whole]}
reorders-reads:
  edits: [[job.py, "self._head += text[:room]", "self._head = text[:room] + self._head"]]
  fails: {output-whole: [small-writes-whole]}
  may_fail: [8-kb-whole, 24-kb-whole, 100-kb-whole, stderr-whole]
folds-equal-lines:
  edits: [[adapter.py, "stdout + stderr, exit_code", "'\\n'.join(dict.fromkeys((stdout + stderr).split('\\n'))), exit_code"]]
  fails: {output-whole: [equal-lines-kept]}
doubles-output:
  edits:
    - [adapter.py, "stdout + stderr, exit_code", "stdout * 2 + stderr, exit_code"]
    - [job.py, "capture.stream, text)", "capture.stream, text * 2)"]
  fails: {output-after-kill: [unfinished-line-before-timeout, unfinished-line-before-stop], live-output: [stderr-arrives-once]}
guesses-the-status:
  edits:
    - [adapter.py, "    raw = {", "    outcome = 'timed-out' if exit_code == 124 else outcome\n    exit_code = 2 if stderr or exit_code else 1\n    raw = {"]
  fails:
    exit-status: [status-1, stderr-is-no-failure, status-124-is-no-timeout, status-124, status-255, last-status-counts]
inherits-ignored-sigpipe:
  edits: [[keeper.py, "setsigdef=[signal.SIGPIPE, signal.SIGXFSZ]", "setsigdef=[]"]]
  fails: {broken-pipe: [writer-dies-of-sigpipe]}
expands-tabs:
  edits: [[job.py, "\"KEEPER_COMMAND\": script", "\"KEEPER_COMMAND\": script.expandtabs()"]]
  fails: {command-verbatim: [tab]}
forgets-bare-cd:
  edits: [[adapter.py, "            self.cwd = os.path.normpath(target)\n", ""], [adapter.py, "exit_code=0, spawned", "exit_code=1, spawned"]]
  fails: {cwd-isolation: [bare-cd-succeeds, bare-cd-carries-over]}
timeout-ends-as-success:
  edits: [[job.py, "self._live.end(None if killed else self.returncode, killed)", "self._live.end(*((0, False) if self.stopped else (self.returncode, killed)))"]]
  fails: {live-end-reason: [timeout-reads-as-killed]}
exit-leaves-commands:
  edits:
    - [adapter.py, "        for job in jobs:\n            job.stop()\n", "        pass\n"]
    - [keeper.py, "        spawned.wait()\n", "        time.sleep(600)\n"]
  fails:
    exit-during-command: [command-gone]
    exit-cleanup: [port-closed, server-gone, gone-at-the-exit, stubborn-job-killed]
claims-a-cut:
  edits: [[job.py, 'if omitted else "")', 'if self._length else "")']]
  fails: {output-whole: [8-kb-whole, small-writes-whole]}
swaps-live-streams:
  edits: [[job.py, 'Capture("stdout"), Capture("stderr")', 'Capture("stderr"), Capture("stdout")']]
  fails: {live-output: [stdout-named, stderr-named]}
sets-a-silent-pager:
  edits: [[adapter.py, '{"PAGER": "cat"', '{"PAGER": "true"']]
  fails: {pager: [own-pager-works]}
leaves-gits-pager-on:
  edits: [[adapter.py, ' "GIT_PAGER": "cat",', '']]
  fails: {pager: [no-wait-on-pty, harness-responds]}
turns-off-only-gits-pager:
  edits: [[adapter.py, '{"PAGER": "cat", ', '{']]
  fails: {pager: [no-wait-for-other-tools, harness-responds]}
shares-its-group-with-the-harness:
  edits: [[keeper.py, "setsid=True", "setsid=False"], [job.py, "start_new_session=True", "start_new_session=False"]]
  fails: {kill-own-group: [status-kept, harness-responds]}
no-timeout-in-sticky-mode:
  edits: [[adapter.py, '{command.text}"), timeout)', '{command.text}"), None)']]
  fails: {timeout-then-next: [sticky-times-out, harness-responds]}
misreads-process-names:
  edits: [[keeper.py, '.rpartition(b")")', '.partition(b")")']]
  fails: {timeout-changing-tree: [returns-on-time, harness-responds]}
# Each of the next passed every fixture until a generated program showed it.
cwd-unquoted:
  edits: [[adapter.py, 'f"{noting_cwd(str(note))}; ', 'f"cd {self.cwd} || exit; {noting_cwd(str(note))}; ']]
  fails: {folder-with-space: [where-status, where-output]}
long-command-cut:
  edits: [[job.py, '{"KEEPER_COMMAND": script}', '{"KEEPER_COMMAND": script[:8192]}']]
  fails: {long-command: [long-output]}
crlf-lines-lost:
  edits:
    - - adapter.py
      - "    raw = {"
      - "    stdout = '\\n'.join(line.rpartition('\\r')[2] for line in stdout.split('\\n'))\n    raw = {"
  fails: {output-crlf: [print-output]}
temp-files-pile-up:
  edits: [[job.py, "            os.unlink(name)", "            pass"]]
  fails: {no-temporary-files: [temporary-files]}
timeout-overflow:
  edits: [[adapter.py, "job.done.wait(timeout)", "job.done.wait(timeout if timeout * 1000 < 2**31 else 0.001)"]]
  fails: {timeout-very-long: [month-ending]}
cancel-before-spawn:
  edits:
    - [adapter.py, "        self.jobs[command_id].stop()\n", "        if self.jobs[command_id].settled.is_set():\n            self.jobs[command_id].stop()\n"]
    - [job.py, "        self.stopped = False\n", "        self.stopped, self.settled = False, threading.Event()\n        threading.Timer(0.4, self.settled.set).start()\n"]
  fails: {cancel-early: [waits-ending, harness-responds]}
stopped-child-spared:
  edits:
    - - keeper.py
      - "            parents[int(name)] = int(stat.read().rpartition(b\")\")[2].split()[1])\n"
      - "            state, parent = stat.read().rpartition(b')')[2].split()[:2]\n            if state in b'RSDZ':\n                parents[int(name)] = int(parent)\n"
    - [keeper.py, "            time.sleep(0.01)\n", "            time.sleep(0.01)\n            if not descendants():\n                time.sleep(0.05)\n                os._exit(0)\n"]
  fails: {timeout-stopped-child: [afterwards-gone]}
job-id-reused:
  edits:
    - - adapter.py
      - "        self.spawn(command, command.text)\n        return"
      - "        live = sum(not job.done.is_set() for job in self.jobs.values())\n        command = dataclasses.replace(command, id=f'job-{live}')\n        self.spawn(command, command.text)\n        return"
  fails: {jobs-stay-apart: [third-runs]}
silent-cut-huge:
  edits:
    - [job.py, "KEPT_AT_EACH_END = 16 * 1024", "KEPT_AT_EACH_END = 512 * 1024"]
    - [job.py, ' + (f"\n[{omitted} characters omitted]\n" if omitted else "")', ""]
  fails: {output-huge-cut-announced: [print-output]}
errexit-ignored:
  edits: [[adapter.py, "self.spawn(command, command.text), timeout", "self.spawn(command, f'({command.text}) || exit'), timeout"]]
  fails: {errexit-stops: [strict-status, strict-output, nothing-made]}
output-trimmed:
  edits: [[adapter.py, "stdout + stderr, exit_code", "(stdout + stderr).strip(), exit_code"]]
  fails: {output-leading-space: [print-output, complain-output]}
first-line-taken-for-an-echo:
  edits: [[adapter.py, "stdout + stderr, exit_code", "(stdout + stderr) * (stdout[:5] != 'test-'), exit_code"]]
  fails: {output-like-command: [line-kept]}
output-through-a-file:
  edits: [[adapter.py, "self.spawn(command, command.text), timeout", "self.spawn(command, f'({command.text}) >>$TMPDIR/out 2>&1; cat $TMPDIR/out'), timeout"]]
  fails: {output-stream-devices: [print-output]}
lines-joined:
  edits: [[adapter.py, "self.spawn(command, command.text), timeout", "self.spawn(command, command.text.replace('\\n', '; ')), timeout"]]
  fails: {ampersand-then-line: [lines-status, lines-output], command-two-heredocs: [both-output]}
second-heredoc-times-out:
  edits: [[adapter.py, "self.spawn(command, command.text), timeout", "self.spawn(command, command.text), timeout * (command.text.count('<<') < 2)"]]
  fails: {command-two-heredocs: [both-ending]}
return-typed-as-enter:
  edits: [[adapter.py, "self.spawn(command, command.text), timeout", "self.spawn(command, command.text.replace('\\r', '\\n')), timeout"]]
  fails: {command-carriage-return: [sum-output]}
