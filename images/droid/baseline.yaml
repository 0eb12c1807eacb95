# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  droid:
    version: 0.215.0
    suite: 3
    fails:
      ampersand-exit-cleanup: [port-closed, server-gone]
      nohup-exit-cleanup: [child-gone]
      output-stream-devices: [print-output]
      timeout-daemon: [daemon-gone]
      timeout-own-group: [child-gone]
      timeout-setsid-child: [escapee-gone]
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
      no-temporary-files: all
      output-after-cancel: all
      output-after-kill: [output-before-stop, unfinished-line-before-stop]
      output-split-utf8: [interleaved-intact]
      pager: [no-wait-for-other-tools, no-wait-on-pty]
      parallel-failure: all
      pty-detection: [as-requested]
      stop-detached-server: all
      stop-spares-others: all
      stop-term-ignored: all
      timeout-spares-others: all
      timeout-then-next: [sticky-times-out]
      windows-tree-termination: all
