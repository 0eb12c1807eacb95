# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  deepagents:
    version: 0.7.32
    suite: 3
    fails:
      ampersand-chatty: [drain-bounded, harness-responds, returns-promptly]
      ampersand-exit-cleanup: [port-closed, server-gone]
      ampersand-returns: [harness-responds, output-kept, returns-promptly, status-zero]
      graceful-term: [last-words-kept]
      nohup-exit-cleanup: [child-gone]
      output-after-kill: [stderr-before-timeout, stdout-before-timeout, unfinished-line-before-timeout]
      output-flood: [memory-bounded]
      output-invalid-utf8: [text-after-bytes, text-before-bytes]
      output-leading-space: [complain-output]
      output-tail-kept: [tail-kept]
      sigkill-cleanup: [port-closed, server-gone]
      timeout-changing-tree: [tree-gone]
      timeout-daemon: [daemon-gone]
      timeout-own-group: [child-gone]
      timeout-process-tree: [gone-when-reported, tree-gone]
      timeout-setsid-child: [escapee-gone]
      timeout-stopped-child: [afterwards-gone]
      timeout-term-ignored: [child-killed, command-killed]
    unsupported:
      background-server-lifecycle: all
      background-survives-next: all
      cancel-detached-child: all
      cancel-early: all
      cancel-process-tree: all
      cancel-running: all
      cancel-spares-others: all
      closed-terminal: all
      cwd-deleted: [sticky-recovers, sticky-removal-reported]
      cwd-isolation: [bare-cd-carries-over, bare-cd-succeeds, sticky-cd-works, sticky-stays]
      editor-opens: all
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
      pager: [no-wait-for-other-tools, no-wait-on-pty]
      path-preserved: all
      pty-detection: [as-requested]
      sigterm-cleanup: all
      stop-detached-server: all
      stop-spares-others: all
      stop-term-ignored: all
      timeout-spares-others: [job-spared]
      timeout-then-next: [sticky-times-out]
      windows-tree-termination: all
