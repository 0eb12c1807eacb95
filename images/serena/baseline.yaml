# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  serena:
    version: 2.1.0
    suite: 3
    fails:
      ampersand-chatty: [drain-bounded, harness-responds, returns-promptly]
      ampersand-exit-cleanup: [port-closed, server-gone]
      ampersand-returns: [harness-responds, output-kept, returns-promptly, status-zero]
      controlling-tty: [terminal-unread]
      kill-own-group: [harness-responds, next-runs, status-kept]
      nohup-exit-cleanup: [child-gone]
      output-flood: [harness-responds, memory-bounded, result-bounded, returns, status-kept]
      output-tail-kept: [tail-kept]
      sigkill-cleanup: [port-closed, server-gone]
      sigterm-cleanup: [port-closed, server-gone]
    unsupported:
      background-server-lifecycle: all
      background-survives-next: all
      cancel-detached-child: all
      cancel-early: all
      cancel-process-tree: all
      cancel-running: all
      cancel-spares-others: all
      concurrent-output: all
      cwd-deleted: [sticky-recovers, sticky-removal-reported]
      cwd-isolation: [bare-cd-carries-over, bare-cd-succeeds, sticky-cd-works, sticky-stays]
      env-boundary: all
      escape-during-command: all
      exit-cleanup: all
      exit-during-command: all
      folder-with-space: all
      graceful-term: all
      hook-leaves-process: all
      job-status: all
      jobs-stay-apart: all
      live-beyond-cap: all
      live-end-reason: all
      live-faulty-sink: all
      live-output: all
      mcp-server-exit-cleanup: all
      model-key-hidden: all
      no-leak-after-kill: all
      no-temporary-files: all
      output-after-cancel: all
      output-after-kill: all
      pager: [no-wait-for-other-tools, no-wait-on-pty]
      parallel-failure: all
      pty-detection: [as-requested]
      stop-detached-server: all
      stop-spares-others: all
      stop-term-ignored: all
      timeout-changing-tree: all
      timeout-child-pipe: all
      timeout-daemon: all
      timeout-deadline: all
      timeout-default: all
      timeout-detached-pipe: all
      timeout-own-group: all
      timeout-process-tree: all
      timeout-setsid-child: all
      timeout-spares-others: all
      timeout-stopped-child: all
      timeout-term-ignored: all
      timeout-then-next: all
      timeout-under-flood: all
      timeout-very-long: all
      windows-tree-termination: all
