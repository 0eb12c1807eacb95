# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  swe-rex:
    version: 1.4.0
    fails:
      ampersand-chatty: [drain-bounded, harness-responds, returns-promptly]
      ampersand-exit-cleanup: [port-closed, server-gone]
      ampersand-returns: [harness-responds, output-kept, returns-promptly, status-zero]
      controlling-tty: [terminal-unread]
      graceful-term: [last-words-kept]
      output-after-kill: [stderr-before-timeout, stdout-before-timeout]
      output-flood: [memory-bounded, result-bounded]
      sigkill-cleanup: [port-closed, server-gone]
      stdin-eof: [plain-gets-eof, quoted-gets-eof]
      timeout-daemon: [daemon-gone]
      timeout-process-tree: [tree-gone]
      timeout-setsid-child: [escapee-gone]
      timeout-term-ignored: [child-killed, command-killed]
  swe-rex+session:
    version: 1.4.0
    fails:
      command-verbatim: [bang]
      pager: [harness-responds, log-shown, no-wait]
      shell-survives: [harness-responds, still-sees-the-end, survives-errexit, survives-exit, survives-prompt]
      signal-exit-status: [harness-responds, not-a-success]
      timeout-daemon: [daemon-gone]
      timeout-setsid-child: [escapee-gone]
    flaky:
      output-flood: [harness-responds, memory-bounded, result-bounded, returns, status-kept]
