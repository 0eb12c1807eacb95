# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  hermes:
    version: 0.19.0
    suite: 3
    fails:
      exit-cleanup: [gone-at-the-exit, port-closed, server-gone, stubborn-job-killed]
      no-leak-after-kill: [descriptors-after-stops]
      output-leading-space: [complain-output, print-output]
      path-preserved: [tool-found]
      sigkill-cleanup: [port-closed, server-gone]
      timeout-daemon: [daemon-gone]
      timeout-own-group: [child-gone]
      timeout-setsid-child: [escapee-gone]
    unsupported:
      ampersand-chatty: all
      ampersand-exit-cleanup: all
      ampersand-returns: all
      ampersand-then-line: all
      cancel-detached-child: all
      cancel-early: all
      cancel-process-tree: all
      cancel-running: all
      cancel-spares-others: all
      concurrent-output: all
      cwd-deleted: [isolated-recovers, isolated-removal-reported]
      cwd-isolation: [isolated-cd-works, isolated-returns-home]
      env-boundary: all
      escape-during-command: all
      exit-during-command: all
      exit-on-time: [waits-past-closed-output]
      hook-leaves-process: all
      live-beyond-cap: all
      live-end-reason: all
      live-faulty-sink: all
      live-output: all
      mcp-server-exit-cleanup: all
      no-leak-after-kill: [descriptors-after-cancels, reaped-after-cancels]
      nohup-exit-cleanup: all
      output-after-cancel: all
      output-split-utf8: [interleaved-intact]
      pager: [no-wait-for-other-tools, no-wait-on-pty]
      parallel-failure: all
      pty-detection: [as-requested]
      stop-spares-others: [running-command-spared]
      timeout-detached-pipe: all
      timeout-spares-others: [other-command-returns, other-command-succeeds]
      timeout-stopped-child: all
      windows-tree-termination: all
