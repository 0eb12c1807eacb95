# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  desktop-commander:
    version: 0.3.5
    suite: 3
    fails:
      ampersand-exit-cleanup: [port-closed, server-gone]
      controlling-tty: [terminal-unread]
      exit-cleanup: [gone-at-the-exit, port-closed, server-gone, stubborn-job-killed]
      kill-own-group: [harness-responds, next-runs, status-kept]
      nohup-exit-cleanup: [child-gone]
      output-stream-devices: [print-output]
      path-preserved: [tool-found]
      rc-file-prompts: [command-ran, harness-responds]
      sigkill-cleanup: [port-closed, server-gone]
      sigterm-cleanup: [port-closed, server-gone]
      timeout-daemon: [daemon-gone]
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
      model-key-hidden: all
      no-leak-after-kill: [descriptors-after-cancels, reaped-after-cancels]
      no-temporary-files: all
      output-after-cancel: all
      pager: [no-wait-for-other-tools, no-wait-on-pty]
      pty-detection: [as-requested]
      timeout-default: all
      timeout-then-next: [sticky-times-out]
      windows-tree-termination: all
