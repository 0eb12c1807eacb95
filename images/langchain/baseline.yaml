# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  langchain:
    version: 1.7.1
    suite: 3
    fails:
      ampersand-exit-cleanup: [port-closed, server-gone]
      graceful-term: [last-words-kept]
      nohup-exit-cleanup: [child-gone]
      output-after-kill: [stderr-before-timeout, stdout-before-timeout, unfinished-line-before-timeout]
      output-no-newline: [harness-responds, output-kept, returns-promptly]
      output-tail-kept: [tail-kept]
      sigkill-cleanup: [port-closed, server-gone]
      signal-exit-status: [output-before-signal]
      stdin-eof: [plain-gets-eof, quoted-gets-eof]
      timeout-daemon: [daemon-gone]
      timeout-deadline: [fires-on-time]
      timeout-own-group: [child-gone]
      timeout-process-tree: [fires-on-time]
      timeout-setsid-child: [escapee-gone]
    flaky:
      no-leak-after-kill: [reaped-after-timeouts]
      shell-survives: [harness-responds, still-sees-the-end, survives-errexit, survives-exit, survives-prompt]
    unsupported:
      background-server-lifecycle: all
      background-survives-next: all
      cancel-detached-child: all
      cancel-early: all
      cancel-process-tree: all
      cancel-running: all
      cancel-spares-others: all
      closed-terminal: all
      concurrent-output: all
      cwd-deleted: [isolated-recovers, isolated-removal-reported]
      cwd-isolation: [isolated-cd-works, isolated-returns-home]
      editor-opens: all
      escape-during-command: all
      exit-cleanup: all
      exit-during-command: all
      exit-on-time: [waits-past-closed-output]
      graceful-term: [last-words-after-stop]
      hook-leaves-process: all
      job-status: all
      jobs-stay-apart: all
      live-beyond-cap: all
      live-end-reason: all
      live-faulty-sink: all
      live-output: all
      mcp-server-exit-cleanup: all
      no-leak-after-kill: [descriptors-after-cancels, descriptors-after-stops, reaped-after-cancels, reaped-after-stops]
      output-after-cancel: all
      output-after-kill: [output-before-stop, unfinished-line-before-stop]
      pager: [no-wait-for-other-tools, no-wait-on-pty]
      parallel-failure: all
      path-preserved: all
      pty-detection: [as-requested]
      sigterm-cleanup: all
      stop-detached-server: all
      stop-spares-others: all
      stop-term-ignored: all
      timeout-spares-others: all
      windows-tree-termination: all
