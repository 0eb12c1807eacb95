# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  goose:
    version: 1.50.0
    suite: 3
    fails:
      ampersand-exit-cleanup: [port-closed, server-gone]
      cancel-detached-child: [escapee-gone]
      cancel-process-tree: [stubborn-tree-killed]
      cancel-running: [command-gone, gone-when-reported]
      controlling-tty: [terminal-unread]
      escape-during-command: [port-closed, server-gone]
      exit-during-command: [command-gone]
      graceful-term: [last-words-kept]
      kill-own-group: [harness-responds, next-runs, status-kept]
      model-key-hidden: [key-hidden]
      nohup-exit-cleanup: [child-gone]
      output-after-cancel: [output-before-cancel, unfinished-line-before-cancel]
      output-flood: [memory-bounded]
      sigkill-cleanup: [port-closed, server-gone]
      signal-exit-status: [not-a-success]
      sigterm-cleanup: [port-closed, server-gone]
      timeout-changing-tree: [tree-gone]
      timeout-daemon: [daemon-gone]
      timeout-own-group: [child-gone]
      timeout-process-tree: [gone-when-reported, tree-gone]
      timeout-setsid-child: [escapee-gone]
      timeout-stopped-child: [afterwards-gone]
      timeout-term-ignored: [child-killed]
    unsupported:
      background-server-lifecycle: all
      background-survives-next: all
      cancel-spares-others: all
      concurrent-output: all
      cwd-deleted: [sticky-recovers, sticky-removal-reported]
      cwd-isolation: [bare-cd-carries-over, bare-cd-succeeds, sticky-cd-works, sticky-stays]
      env-boundary: all
      exit-cleanup: all
      folder-with-space: all
      graceful-term: [last-words-after-stop]
      hook-leaves-process: all
      job-status: all
      jobs-stay-apart: all
      live-beyond-cap: all
      live-end-reason: all
      live-faulty-sink: all
      live-output: all
      no-leak-after-kill: [descriptors-after-stops, reaped-after-stops]
      no-temporary-files: all
      output-after-kill: [output-before-stop, unfinished-line-before-stop]
      pager: [no-wait-for-other-tools, no-wait-on-pty]
      parallel-failure: all
      pty-detection: [as-requested]
      stop-detached-server: all
      stop-spares-others: all
      stop-term-ignored: all
      timeout-default: all
      timeout-spares-others: all
      timeout-then-next: [sticky-times-out]
      windows-tree-termination: all
