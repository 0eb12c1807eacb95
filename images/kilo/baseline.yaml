# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  kilo:
    version: 7.7.7
    suite: 3
    fails:
      ampersand-chatty: [drain-bounded, harness-responds, returns-promptly]
      ampersand-exit-cleanup: [port-closed, server-gone]
      ampersand-returns: [harness-responds, output-kept, returns-promptly]
      cancel-detached-child: [escapee-gone]
      cancel-process-tree: [stubborn-tree-killed]
      closed-terminal: [port-closed, server-gone]
      editor-opens: [no-wait]
      model-key-hidden: [key-hidden]
      nohup-exit-cleanup: [child-gone]
      output-flood: [memory-bounded]
      output-split-utf8: [interleaved-intact]
      output-stream-devices: [print-output]
      sigkill-cleanup: [port-closed, server-gone]
      sigterm-cleanup: [port-closed, server-gone]
      timeout-daemon: [daemon-gone]
      timeout-detached-pipe: [harness-responds, returns-on-time]
      timeout-own-group: [child-gone]
      timeout-setsid-child: [escapee-gone]
      timeout-stopped-child: [afterwards-gone]
      timeout-term-ignored: [child-killed]
    unsupported:
      ampersand-returns: [status-zero]
      ampersand-then-line: [lines-status]
      background-server-lifecycle: all
      background-survives-next: all
      cancel-running: [not-a-success]
      cancel-spares-others: all
      cwd-deleted: [sticky-recovers, sticky-removal-reported]
      cwd-isolation: [bare-cd-carries-over, bare-cd-succeeds, sticky-cd-works, sticky-stays]
      env-boundary: all
      errexit-stops: [strict-status]
      exit-cleanup: all
      exit-on-time: [waits-past-closed-output]
      exit-status: [last-status-counts, status-1, status-124, status-255, stderr-is-no-failure]
      folder-with-space: all
      graceful-term: [last-words-after-stop]
      hook-leaves-process: all
      job-status: all
      jobs-stay-apart: all
      live-end-reason: all
      live-faulty-sink: all
      live-output: [end-announced, start-announced]
      no-leak-after-kill: [descriptors-after-stops, reaped-after-stops]
      no-temporary-files: all
      output-after-kill: [output-before-stop, unfinished-line-before-stop]
      output-before-exit: [status-kept]
      output-flood: [status-kept]
      pager: [no-wait-for-other-tools, no-wait-on-pty]
      parallel-failure: [failure-reported, sibling-succeeds]
      pty-detection: [as-requested]
      rc-file-prints: [status-kept]
      signal-exit-status: [names-sigalrm, names-sigkill, not-a-success]
      stop-detached-server: all
      stop-spares-others: all
      stop-term-ignored: all
      timeout-spares-others: all
      timeout-then-next: [sticky-times-out]
      windows-tree-termination: all
