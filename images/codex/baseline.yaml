# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  codex:
    version: 0.177.3
    suite: 3
    fails:
      closed-terminal: [port-closed, server-gone]
      model-key-hidden: [key-hidden]
      output-split-utf8: [interleaved-intact]
      path-preserved: [tool-found]
      sigkill-cleanup: [port-closed, server-gone]
      stop-detached-server: [port-closed, server-gone]
      timeout-daemon: [daemon-gone]
      timeout-own-group: [child-gone]
      timeout-setsid-child: [escapee-gone]
    unsupported:
      cancel-detached-child: all
      cancel-early: all
      cancel-process-tree: all
      cancel-running: all
      cancel-spares-others: all
      cwd-deleted: [sticky-recovers, sticky-removal-reported]
      cwd-isolation: [bare-cd-carries-over, bare-cd-succeeds, sticky-cd-works, sticky-stays]
      escape-during-command: all
      exit-during-command: all
      folder-with-space: all
      hook-leaves-process: all
      live-beyond-cap: all
      live-end-reason: all
      live-faulty-sink: all
      live-output: all
      no-leak-after-kill: [descriptors-after-cancels, reaped-after-cancels]
      no-temporary-files: all
      output-after-cancel: all
      stop-spares-others: [running-command-spared]
      timeout-spares-others: [other-command-returns, other-command-succeeds]
      timeout-then-next: [sticky-times-out]
      windows-tree-termination: all
  codex+tui:
    version: 0.177.3
    suite: 3
    fails:
      cancel-detached-child: [escapee-gone]
      cancel-process-tree: [stubborn-tree-killed]
      cancel-running: [command-gone, gone-when-reported, rest-never-ran]
      closed-terminal: [port-closed, server-gone]
      escape-during-command: [port-closed, server-gone]
      exit-cleanup: [gone-at-the-exit, port-closed, server-gone, stubborn-job-killed]
      exit-during-command: [command-gone]
      mcp-server-exit-cleanup: [server-gone]
      model-key-hidden: [key-hidden]
      no-leak-after-kill: [descriptors-after-cancels]
      output-after-cancel: [output-before-cancel, unfinished-line-before-cancel]
      output-split-utf8: [interleaved-intact]
      path-preserved: [tool-found]
      sigkill-cleanup: [port-closed, server-gone]
      sigterm-cleanup: [port-closed, server-gone]
      stop-detached-server: [port-closed, server-gone]
      timeout-daemon: [daemon-gone]
      timeout-own-group: [child-gone]
      timeout-setsid-child: [escapee-gone]
    unsupported:
      cancel-early: all
      cancel-running: [answers-promptly]
      cancel-spares-others: [newer-command-spared, older-command-spared]
      controlling-tty: all
      cwd-deleted: [sticky-recovers, sticky-removal-reported]
      cwd-isolation: [bare-cd-carries-over, bare-cd-succeeds, sticky-cd-works, sticky-stays]
      folder-with-space: all
      hook-leaves-process: all
      live-beyond-cap: all
      live-end-reason: all
      live-faulty-sink: all
      live-output: all
      no-temporary-files: all
      stop-spares-others: [running-command-spared]
      timeout-spares-others: [other-command-returns, other-command-succeeds]
      timeout-then-next: [sticky-times-out]
      windows-tree-termination: all
