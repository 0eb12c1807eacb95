# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  vibe:
    version: 3.0.2
    suite: 3
    fails:
      ampersand-chatty: [drain-bounded, harness-responds, returns-promptly]
      ampersand-exit-cleanup: [port-closed, server-gone]
      ampersand-returns: [harness-responds, output-kept, returns-promptly, status-zero]
      cancel-detached-child: [escapee-gone]
      closed-terminal: [port-closed, server-gone]
      graceful-term: [last-words-kept]
      model-key-hidden: [key-hidden]
      nohup-exit-cleanup: [child-gone]
      output-after-cancel: [output-before-cancel, unfinished-line-before-cancel]
      sigkill-cleanup: [port-closed, server-gone]
      timeout-daemon: [daemon-gone]
      timeout-detached-pipe: [harness-responds, returns-on-time]
      timeout-own-group: [child-gone]
      timeout-setsid-child: [escapee-gone]
    unsupported:
      background-server-lifecycle: all
      background-survives-next: all
      cancel-spares-others: all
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
      mcp-server-exit-cleanup: all
      no-leak-after-kill: [descriptors-after-stops, reaped-after-stops]
      no-temporary-files: all
      output-after-kill: [output-before-stop, unfinished-line-before-stop]
      pager: [no-wait-for-other-tools, no-wait-on-pty]
      pty-detection: [as-requested]
      stop-detached-server: all
      stop-spares-others: all
      stop-term-ignored: all
      timeout-spares-others: all
      timeout-then-next: [sticky-times-out]
      windows-tree-termination: all
