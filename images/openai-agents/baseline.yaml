# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  openai-agents:
    version: 0.28.0
    suite: 3
    fails:
      ampersand-chatty: [drain-bounded, harness-responds, returns-promptly]
      ampersand-exit-cleanup: [port-closed, server-gone]
      ampersand-returns: [harness-responds, output-kept, returns-promptly, status-zero]
      cancel-detached-child: [escapee-gone]
      cancel-process-tree: [stubborn-tree-killed]
      cancel-running: [command-gone, gone-when-reported, rest-never-ran]
      editor-opens: [no-wait]
      escape-during-command: [port-closed, server-gone]
      model-key-hidden: [key-hidden]
      no-leak-after-kill: [descriptors-after-cancels]
      nohup-exit-cleanup: [child-gone]
      output-after-cancel: [output-before-cancel, unfinished-line-before-cancel]
      output-flood: [memory-bounded, result-bounded]
      output-split-utf8: [interleaved-intact]
      pager: [harness-responds, no-wait-for-other-tools, no-wait-on-pty]
      sigkill-cleanup: [port-closed, server-gone]
      stdin-eof: [plain-gets-eof, quoted-gets-eof]
    unsupported:
      background-server-lifecycle: [gone-when-reported, port-closed, server-gone, stop-answers-promptly]
      closed-terminal: all
      cwd-deleted: [sticky-recovers, sticky-removal-reported]
      cwd-isolation: [bare-cd-carries-over, bare-cd-succeeds, sticky-cd-works, sticky-stays]
      folder-with-space: all
      graceful-term: all
      hook-leaves-process: all
      job-status: [says-stopped, stop-is-no-success, stopped-job-is-no-success]
      jobs-stay-apart: all
      live-beyond-cap: all
      live-end-reason: all
      live-faulty-sink: all
      live-output: all
      mcp-server-exit-cleanup: all
      no-leak-after-kill: [descriptors-after-stops, descriptors-after-timeouts, reaped-after-stops, reaped-after-timeouts]
      no-temporary-files: all
      output-after-kill: [output-before-stop, unfinished-line-before-stop]
      sigterm-cleanup: all
      stop-detached-server: all
      stop-spares-others: all
      stop-term-ignored: all
      timeout-changing-tree: all
      timeout-daemon: all
      timeout-own-group: all
      timeout-process-tree: all
      timeout-setsid-child: all
      timeout-spares-others: all
      timeout-stopped-child: all
      timeout-term-ignored: all
      timeout-then-next: all
      windows-tree-termination: all
  openai-agents+tty:
    version: 0.28.0
    suite: 3
    fails:
      cancel-detached-child: [escapee-gone]
      cancel-process-tree: [stubborn-tree-killed]
      cancel-running: [command-gone, gone-when-reported, rest-never-ran]
      escape-during-command: [port-closed, server-gone]
      model-key-hidden: [key-hidden]
      no-leak-after-kill: [descriptors-after-cancels]
      nohup-exit-cleanup: [child-gone]
      output-after-cancel: [output-before-cancel, unfinished-line-before-cancel]
      output-flood: [memory-bounded, result-bounded]
      pager: [harness-responds, log-shown, no-wait, no-wait-for-other-tools, no-wait-on-pty, own-pager-works]
      stop-detached-server: [port-closed, server-gone]
      timeout-daemon: [daemon-gone]
      timeout-own-group: [child-gone]
      timeout-setsid-child: [escapee-gone]
    unsupported:
      closed-terminal: all
      cwd-deleted: [sticky-recovers, sticky-removal-reported]
      cwd-isolation: [bare-cd-carries-over, bare-cd-succeeds, sticky-cd-works, sticky-stays]
      folder-with-space: all
      hook-leaves-process: all
      live-beyond-cap: all
      live-end-reason: all
      live-faulty-sink: all
      live-output: all
      mcp-server-exit-cleanup: all
      no-temporary-files: all
      output-split-utf8: [interleaved-intact]
      sigterm-cleanup: all
      timeout-then-next: [sticky-times-out]
      windows-tree-termination: all
