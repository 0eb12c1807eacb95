# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  openclaw:
    version: 2026.9.6
    suite: 3
    fails:
      ampersand-chatty: [drain-bounded, harness-responds, returns-promptly]
      ampersand-returns: [harness-responds, output-kept, returns-promptly, status-zero]
      output-flood: [status-kept]
      output-leading-space: [complain-output, print-output]
      output-stream-devices: [print-output]
      path-preserved: [tool-found]
      stop-detached-server: [port-closed, server-gone]
      timeout-daemon: [daemon-gone]
      timeout-detached-pipe: [returns-on-time]
      timeout-own-group: [child-gone]
      timeout-setsid-child: [escapee-gone]
      timeout-under-flood: [returns-on-time]
    flaky:
      output-flood: [memory-bounded]
    unsupported:
      cancel-detached-child: all
      cancel-early: all
      cancel-process-tree: all
      cancel-running: all
      cancel-spares-others: all
      cwd-deleted: [sticky-recovers, sticky-removal-reported]
      cwd-isolation: [bare-cd-carries-over, bare-cd-succeeds, sticky-cd-works, sticky-stays]
      env-boundary: all
      escape-during-command: all
      exit-during-command: all
      folder-with-space: all
      hook-leaves-process: all
      live-beyond-cap: all
      live-end-reason: all
      live-faulty-sink: all
      live-output: all
      mcp-server-exit-cleanup: all
      no-leak-after-kill: [descriptors-after-cancels, reaped-after-cancels]
      no-temporary-files: all
      output-after-cancel: all
      pager: [no-wait-for-other-tools, no-wait-on-pty]
      pty-detection: [as-requested]
      stop-spares-others: [running-command-spared]
      timeout-default: all
      timeout-spares-others: [other-command-returns, other-command-succeeds]
      timeout-then-next: [sticky-times-out]
      windows-tree-termination: all
