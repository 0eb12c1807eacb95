# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  langchain:
    version: 1.7.1
    suite: 2
    fails:
      ampersand-exit-cleanup: [port-closed, server-gone]
      graceful-term: [last-words-kept]
      output-after-kill: [stderr-before-timeout, stdout-before-timeout, unfinished-line-before-timeout]
      output-no-newline: [harness-responds, output-kept, returns-promptly]
      output-tail-kept: [tail-kept]
      sigkill-cleanup: [port-closed, server-gone]
      signal-exit-status: [output-before-signal]
      stdin-eof: [plain-gets-eof, quoted-gets-eof]
      timeout-daemon: [daemon-gone]
      timeout-deadline: [fires-on-time]
      timeout-process-tree: [fires-on-time]
      timeout-setsid-child: [escapee-gone]
    flaky:
      no-leak-after-kill: [reaped-after-timeouts]
      shell-survives: [harness-responds, still-sees-the-end, survives-errexit, survives-exit, survives-prompt]
