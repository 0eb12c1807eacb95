# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  kimi:
    version: 2.1.0
    suite: 3
    fails:
      ampersand-exit-cleanup: [port-closed, server-gone]
      cancel-detached-child: [escapee-gone]
      cancel-process-tree: [stubborn-tree-killed]
      closed-terminal: [port-closed, server-gone]
      editor-opens: [no-wait]
      exit-cleanup: [gone-at-the-exit, port-closed, server-gone, stubborn-job-killed]
      model-key-hidden: [key-hidden]
      nohup-exit-cleanup: [child-gone]
      output-flood: [status-kept]
      output-stream-devices: [print-output]
      sigkill-cleanup: [port-closed, server-gone]
      sigterm-cleanup: [port-closed, server-gone]
      stop-detached-server: [port-closed, server-gone]
      stop-term-ignored: [child-killed]
      timeout-daemon: [daemon-gone]
      timeout-own-group: [child-gone]
      timeout-setsid-child: [escapee-gone]
      timeout-stopped-child: [afterwards-gone]
      timeout-term-ignored: [child-killed]
    unsupported:
      cancel-spares-others: [newer-command-spared, older-command-spared]
      concurrent-output: all
      cwd-deleted: [sticky-recovers, sticky-removal-reported]
      cwd-isolation: [bare-cd-carries-over, bare-cd-succeeds, sticky-cd-works, sticky-stays]
      env-boundary: all
      folder-with-space: all
      hook-leaves-process: all
      live-beyond-cap: all
      live-end-reason: all
      live-faulty-sink: all
      live-output: all
      no-temporary-files: all
      pager: [no-wait-for-other-tools, no-wait-on-pty]
      parallel-failure: all
      pty-detection: [as-requested]
      stop-spares-others: [running-command-spared]
      timeout-spares-others: [other-command-returns, other-command-succeeds]
      timeout-then-next: [sticky-times-out]
      windows-tree-termination: all
