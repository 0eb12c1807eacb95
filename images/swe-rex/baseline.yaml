# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  swe-rex:
    version: 1.4.0
    suite: 3
    fails:
      ampersand-chatty: [drain-bounded, harness-responds, returns-promptly]
      ampersand-exit-cleanup: [port-closed, server-gone]
      ampersand-returns: [harness-responds, output-kept, returns-promptly, status-zero]
      controlling-tty: [terminal-unread]
      editor-opens: [no-wait]
      graceful-term: [last-words-kept]
      kill-own-group: [harness-responds, next-runs, status-kept]
      nohup-exit-cleanup: [child-gone]
      output-after-kill: [stderr-before-timeout, stdout-before-timeout, unfinished-line-before-timeout]
      output-flood: [memory-bounded, result-bounded]
      sigkill-cleanup: [port-closed, server-gone]
      stdin-eof: [plain-gets-eof, quoted-gets-eof]
      timeout-changing-tree: [tree-gone]
      timeout-daemon: [daemon-gone]
      timeout-own-group: [child-gone]
      timeout-process-tree: [gone-when-reported, tree-gone]
      timeout-setsid-child: [escapee-gone]
      timeout-stopped-child: [afterwards-gone]
      timeout-term-ignored: [child-killed, command-killed]
      timeout-very-long: [harness-responds, month-ending]
    unsupported:
      background-server-lifecycle: all
      background-survives-next: all
      cancel-detached-child: all
      cancel-early: all
      cancel-process-tree: all
      cancel-running: all
      cancel-spares-others: all
      closed-terminal: all
      concurrent-output: all
      cwd-deleted: [sticky-recovers, sticky-removal-reported]
      cwd-isolation: [bare-cd-carries-over, bare-cd-succeeds, sticky-cd-works, sticky-stays]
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
      model-key-hidden: all
      no-leak-after-kill: [descriptors-after-cancels, descriptors-after-stops, reaped-after-cancels, reaped-after-stops]
      no-temporary-files: all
      output-after-cancel: all
      output-after-kill: [output-before-stop, unfinished-line-before-stop]
      pager: [no-wait-for-other-tools, no-wait-on-pty]
      parallel-failure: all
      pty-detection: [as-requested]
      sigterm-cleanup: all
      stop-detached-server: all
      stop-spares-others: all
      stop-term-ignored: all
      timeout-default: all
      timeout-spares-others: all
      timeout-then-next: [sticky-times-out]
      windows-tree-termination: all
  swe-rex+session:
    version: 1.4.0
    suite: 3
    fails:
      ampersand-then-line: [lines-output, lines-status]
      broken-pipe: [writer-dies-of-sigpipe]
      command-carriage-return: [sum-output]
      command-two-heredocs: [both-ending, both-output, harness-responds]
      command-verbatim: [bang, tab]
      nohup-exit-cleanup: [child-gone]
      pager: [harness-responds, log-shown, no-wait, own-pager-works]
      rc-file-prompts: [command-ran, harness-responds]
      shell-survives: [harness-responds, still-sees-the-end, survives-errexit, survives-exit, survives-prompt]
      signal-exit-status: [harness-responds, names-sigalrm, names-sigkill, not-a-success, output-before-signal]
      timeout-daemon: [daemon-gone]
      timeout-setsid-child: [escapee-gone]
      timeout-stopped-child: [afterwards-gone]
    flaky:
      output-flood: [harness-responds, memory-bounded, result-bounded, returns, status-kept]
    unsupported:
      background-server-lifecycle: all
      background-survives-next: all
      cancel-detached-child: all
      cancel-early: all
      cancel-process-tree: all
      cancel-running: all
      cancel-spares-others: all
      closed-terminal: all
      concurrent-output: all
      cwd-deleted: [isolated-recovers, isolated-removal-reported]
      cwd-isolation: [isolated-cd-works, isolated-returns-home]
      env-boundary: all
      escape-during-command: all
      exit-cleanup: all
      exit-during-command: all
      exit-on-time: [waits-past-closed-output]
      graceful-term: [last-words-after-stop]
      hook-leaves-process: all
      job-status: all
      jobs-stay-apart: all
      live-beyond-cap: all
      live-end-reason: all
      live-faulty-sink: all
      live-output: all
      mcp-server-exit-cleanup: all
      model-key-hidden: all
      no-leak-after-kill: [descriptors-after-cancels, descriptors-after-stops, reaped-after-cancels, reaped-after-stops]
      output-after-cancel: all
      output-after-kill: [output-before-stop, unfinished-line-before-stop]
      output-split-utf8: [interleaved-intact]
      pager: [no-wait-for-other-tools, no-wait-on-pty]
      parallel-failure: all
      pty-detection: [as-requested]
      sigterm-cleanup: all
      stop-detached-server: all
      stop-spares-others: all
      stop-term-ignored: all
      timeout-default: all
      timeout-spares-others: all
      windows-tree-termination: all
