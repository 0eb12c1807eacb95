# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  continue:
    version: 1.5.47
    suite: 3
    fails:
      ampersand-chatty: [drain-bounded, harness-responds, returns-promptly]
      ampersand-exit-cleanup: [port-closed, server-gone]
      ampersand-returns: [harness-responds, output-kept, returns-promptly, status-zero]
      controlling-tty: [terminal-unread]
      editor-opens: [no-wait]
      errexit-stops: [strict-status]
      exit-status: [status-1, status-124, status-255]
      graceful-term: [last-words-kept]
      kill-own-group: [harness-responds, next-runs, status-kept]
      no-descriptor-leak: [descriptors-flat]
      no-leak-after-kill: [descriptors-after-timeouts]
      nohup-exit-cleanup: [child-gone]
      output-before-exit: [stdout-kept]
      output-flood: [harness-responds, memory-bounded, result-bounded, returns, status-kept]
      output-split-utf8: [interleaved-intact, split-intact]
      output-stream-devices: [print-output]
      parallel-failure: [failure-reported]
      path-preserved: [tool-found]
      rc-file-prints: [output-kept]
      rc-file-prompts: [command-ran, harness-responds]
      sigkill-cleanup: [port-closed, server-gone]
      signal-exit-status: [not-a-success]
      sigterm-cleanup: [port-closed, server-gone]
      stdin-eof: [plain-gets-eof, quoted-gets-eof]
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
      cwd-deleted: [sticky-recovers, sticky-removal-reported]
      cwd-isolation: [bare-cd-carries-over, bare-cd-succeeds, sticky-cd-works, sticky-stays]
      env-boundary: all
      escape-during-command: all
      exit-cleanup: all
      exit-during-command: all
      exit-on-time: [waits-past-closed-output]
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
      pty-detection: [as-requested]
      stop-detached-server: all
      stop-spares-others: all
      stop-term-ignored: all
      timeout-default: all
      timeout-spares-others: all
      timeout-then-next: [sticky-times-out]
      timeout-under-flood: all
      timeout-very-long: all
      windows-tree-termination: all
