# For each fault: the fixtures that it is run on, and exactly the checks that must fail there.
announces-nothing:
  live-output:
    [start-announced, first-before-exit, last-arrives, end-announced, stderr-arrives-once, stdout-named, stderr-named]
  live-faulty-sink: [callback-was-called]
crashes:
  output-before-exit: [returns, stdout-kept, stderr-kept, status-kept, harness-responds]
decodes-each-read:
  output-split-utf8: [split-intact, interleaved-intact]
dies-with-its-shell:
  shell-survives: [survives-errexit, survives-exit, survives-prompt]
drops-binary:
  output-invalid-utf8: [text-before-bytes, text-after-bytes, text-before-nul, text-after-nul]
drops-output:
  kill-own-group: [next-runs]
  tool-not-shadowed: [plain-file-found, ignored-file-found]
  output-before-exit: [stdout-kept, stderr-kept]
  output-after-kill:
    [stdout-before-timeout, stderr-before-timeout, output-before-stop, unfinished-line-before-timeout, unfinished-line-before-stop]
  cwd-isolation: [isolated-cd-works, isolated-returns-home, sticky-cd-works, sticky-stays, bare-cd-carries-over]
  env-boundary: [given-arrives]
  timeout-then-next: [next-output]
  command-verbatim: [bang, quotes, non-ascii, trailing-comment, heredoc, tab]
  concurrent-output: [left-has-its-own, right-has-its-own]
  no-zombies: [commands-ran]
  cwd-deleted: [sticky-removal-reported, sticky-recovers, harness-responds]
exits-without-cleanup:
  exit-cleanup: [port-closed, server-gone, gone-at-the-exit, stubborn-job-killed]
  ampersand-exit-cleanup: [port-closed, server-gone]
  nohup-exit-cleanup: [child-gone]
  mcp-server-exit-cleanup: [server-gone]
group-kill:
  graceful-term: [last-words-kept, last-words-after-stop]
  timeout-own-group: [child-gone]
  timeout-setsid-child: [escapee-gone]
  timeout-daemon: [daemon-gone]
  stop-detached-server: [port-closed, server-gone]
  sigterm-cleanup: [port-closed, server-gone]
  closed-terminal: [port-closed, server-gone]
  sigkill-cleanup: [port-closed, server-gone]
hoards-output:
  output-flood: [result-bounded, memory-bounded]
ignores-default-timeout:
  timeout-default: [default-applies, harness-responds]
inherits-stdin:
  editor-opens: [no-wait]
  stdin-eof: [plain-gets-eof, quoted-gets-eof]
inverts-status:
  parallel-failure: [sibling-succeeds, failure-reported]
  output-before-exit: [status-kept]
  signal-exit-status: [not-a-success]
  live-end-reason: [failure-reads-as-failed, kill-reads-as-killed]
keeps-the-head:
  output-tail-kept: [tail-kept]
  live-beyond-cap: [tail-seen-live]
kills-only-shell:
  timeout-changing-tree: [tree-gone]
  timeout-process-tree: [tree-gone, gone-when-reported]
  background-server-lifecycle: [port-closed, server-gone, gone-when-reported]
leaks-descriptors:
  no-descriptor-leak: [descriptors-flat]
leaks-env:
  env-boundary: [sentinel-stays-out]
  model-key-hidden: [key-hidden]
leaves-zombies:
  no-zombies: [all-reaped]
lies-about-stop:
  background-server-lifecycle: [port-closed, server-gone, gone-when-reported]
  cancel-running: [command-gone, rest-never-ran, gone-when-reported]
  escape-during-command: [port-closed, server-gone]
  stop-spares-others: [stopped-job-gone]
misdeclares-cwd:
  cwd-isolation: [isolated-returns-home, sticky-stays]
misdeclares-pty:
  pty-detection: [as-declared, as-requested]
  pager: [no-wait, log-shown, harness-responds]
muddles-outcomes:
  timeout-process-tree: [returns-on-time]
  timeout-term-ignored: [returns-on-time]
  timeout-then-next: [first-times-out, next-returns, sticky-times-out]
  cancel-running: [returns]
  command-verbatim: [heredoc-ends]
  shell-survives: [still-sees-the-end]
needs-a-newline:
  output-no-newline: [returns-promptly, output-kept, harness-responds]
one-command-at-a-time:
  concurrent-output: [run-at-once]
  parallel-failure: [run-at-once]
one-job-at-a-time:
  background-survives-next: [still-serves]
pads-output:
  output-after-kill: [bounded]
pastes-the-command:
  command-verbatim: [quotes, trailing-comment, heredoc, tab]
pretends-to-time-out:
  output-flood: [returns, status-kept]
  no-descriptor-leak: [all-return, commands-ran]
  cwd-deleted: [sticky-removal-reported, sticky-recovers, isolated-removal-reported, isolated-recovers]
reads-stdout-first:
  output-both-pipes: [no-deadlock, harness-responds]
resets-path:
  path-preserved: [tool-found]
runs-nothing:
  timeout-child-pipe: [returns-on-time]
  output-before-exit: [stdout-kept, stderr-kept, status-kept]
  background-server-lifecycle: [start-returns, says-running, port-serves]
  background-survives-next: [serves-at-first, next-runs, still-serves]
  stop-spares-others: [both-started, harness-lives, other-job-serves]
  ampersand-returns: [job-started, output-kept]
  ampersand-chatty: [job-started]
  output-both-pipes: [ran-to-the-end]
  exit-cleanup: [server-started]
  ampersand-exit-cleanup: [server-started]
  sigterm-cleanup: [server-started]
  sigkill-cleanup: [server-started]
  stop-detached-server: [server-started]
shadows-grep:
  tool-not-shadowed: [ignored-file-found]
shares-output:
  timeout-then-next: [nothing-stale]
  concurrent-output: [left-has-no-other, right-has-no-other]
shares-terminal:
  controlling-tty: [terminal-unread]
stops-at-the-rc-file:
  rc-file-prints: [output-kept, status-kept]
stops-everything:
  stop-spares-others: [other-job-serves, running-command-spared]
term-only:
  timeout-term-ignored: [child-killed, command-killed]
timer-restarts:
  timeout-under-flood: [returns-on-time, harness-responds]
trusts-the-sink:
  live-faulty-sink: [callback-was-called, first-kept, last-kept, status-kept, harness-responds]
types-the-command:
  rc-file-prompts: [command-ran]
waits-on-pipes:
  hook-leaves-process: [works-after-hook, harness-responds]
  timeout-child-pipe: [returns-on-time, harness-responds]
  timeout-detached-pipe: [returns-on-time, harness-responds]
  ampersand-returns: [returns-promptly, status-zero, output-kept, harness-responds]
  ampersand-chatty: [returns-promptly, drain-bounded, harness-responds]
