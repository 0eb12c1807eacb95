# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  qwen:
    version: 0.24.4
    suite: 3
    fails:
      ampersand-exit-cleanup: [port-closed, server-gone]
      closed-terminal: [port-closed, server-gone]
      editor-opens: [no-wait]
      hook-leaves-process: [harness-responds, works-after-hook]
      mcp-server-exit-cleanup: [server-gone]
      model-key-hidden: [key-hidden]
      nohup-exit-cleanup: [child-gone]
      output-flood: [memory-bounded]
      output-invalid-utf8: [text-after-nul, text-before-nul]
      output-leading-space: [complain-output, print-output]
      output-split-utf8: [interleaved-intact, split-intact]
      output-stream-devices: [print-output]
      sigkill-cleanup: [port-closed, server-gone]
      stop-detached-server: [port-closed, server-gone]
      stop-term-ignored: [child-killed]
      timeout-daemon: [daemon-gone]
      timeout-own-group: [child-gone]
      timeout-setsid-child: [escapee-gone]
      timeout-stopped-child: [afterwards-gone]
      timeout-term-ignored: [child-killed]
    unsupported:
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
      exit-during-command: all
      folder-with-space: all
      live-beyond-cap: all
      live-end-reason: all
      live-faulty-sink: all
      live-output: all
      no-leak-after-kill: [descriptors-after-cancels, reaped-after-cancels]
      no-temporary-files: all
      output-after-cancel: all
      pager: [no-wait-for-other-tools, no-wait-on-pty]
      parallel-failure: all
      pty-detection: [as-requested]
      stop-spares-others: [running-command-spared]
      timeout-spares-others: [other-command-returns, other-command-succeeds]
      timeout-then-next: [sticky-times-out]
      windows-tree-termination: all
  qwen+tui:
    version: 0.24.4
    suite: 3
    fails:
      cancel-detached-child: [escapee-gone]
      editor-opens: [no-wait]
      exit-cleanup: [stubborn-job-killed]
      hook-leaves-process: [harness-responds, works-after-hook]
      model-key-hidden: [key-hidden]
      nohup-exit-cleanup: [child-gone]
      output-after-cancel: [output-before-cancel, unfinished-line-before-cancel]
      output-flood: [memory-bounded]
      output-invalid-utf8: [text-after-nul, text-before-nul]
      stdin-eof: [plain-gets-eof, quoted-gets-eof]
      stop-detached-server: [port-closed, server-gone]
      stop-term-ignored: [child-killed]
      timeout-daemon: [daemon-gone]
      timeout-own-group: [child-gone]
      timeout-setsid-child: [escapee-gone]
      timeout-stopped-child: [afterwards-gone]
    flaky:
      live-beyond-cap: [tail-seen-live]
      output-whole: [100-kb-whole, 24-kb-whole, 8-kb-whole, stderr-whole]
    unsupported:
      cancel-early: all
      cancel-running: [answers-promptly]
      cancel-spares-others: [newer-command-spared, older-command-spared]
      concurrent-output: all
      controlling-tty: all
      cwd-deleted: [sticky-recovers, sticky-removal-reported]
      cwd-isolation: [bare-cd-carries-over, bare-cd-succeeds, sticky-cd-works, sticky-stays]
      env-boundary: all
      folder-with-space: all
      live-end-reason: all
      live-faulty-sink: all
      live-output: [end-announced, start-announced]
      no-temporary-files: all
      output-split-utf8: [interleaved-intact]
      pager: [no-wait-for-other-tools, no-wait-on-pty]
      parallel-failure: all
      pty-detection: [as-requested]
      stop-spares-others: [running-command-spared]
      timeout-spares-others: [other-command-returns, other-command-succeeds]
      timeout-then-next: [sticky-times-out]
      windows-tree-termination: all
