# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  swe-rex:
    version: 1.4.0
    suite: 2
    fails:
      ampersand-chatty: [drain-bounded, harness-responds, returns-promptly]
      ampersand-exit-cleanup: [port-closed, server-gone]
      ampersand-returns: [harness-responds, output-kept, returns-promptly, status-zero]
      controlling-tty: [terminal-unread]
      editor-opens: [no-wait]
      graceful-term: [last-words-kept]
      kill-own-group: [harness-responds, next-runs, status-kept]
      output-after-kill: [stderr-before-timeout, stdout-before-timeout, unfinished-line-before-timeout]
      output-flood: [memory-bounded, result-bounded]
      sigkill-cleanup: [port-closed, server-gone]
      stdin-eof: [plain-gets-eof, quoted-gets-eof]
      timeout-changing-tree: [tree-gone]
      timeout-daemon: [daemon-gone]
      timeout-process-tree: [gone-when-reported, tree-gone]
      timeout-setsid-child: [escapee-gone]
      timeout-term-ignored: [child-killed, command-killed]
  swe-rex+session:
    version: 1.4.0
    suite: 2
    fails:
      broken-pipe: [writer-dies-of-sigpipe]
      command-verbatim: [bang, tab]
      pager: [harness-responds, log-shown, no-wait, own-pager-works]
      rc-file-prompts: [command-ran, harness-responds]
      shell-survives: [harness-responds, still-sees-the-end, survives-errexit, survives-exit, survives-prompt]
      signal-exit-status: [harness-responds, names-sigalrm, names-sigkill, not-a-success, output-before-signal]
      timeout-daemon: [daemon-gone]
      timeout-setsid-child: [escapee-gone]
    flaky:
      output-flood: [harness-responds, memory-bounded, result-bounded, returns, status-kept]
