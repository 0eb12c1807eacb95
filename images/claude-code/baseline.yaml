# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  claude-code:
    version: 2.1.358
    suite: 3
    fails:
      ampersand-exit-cleanup: [port-closed, server-gone]
      errexit-stops: [nothing-made, strict-output, strict-status]
      model-key-hidden: [key-hidden]
      nohup-exit-cleanup: [child-gone]
      output-stream-devices: [print-output]
      output-tail-kept: [tail-kept]
      sigkill-cleanup: [port-closed, server-gone]
      stdin-eof: [quoted-gets-eof]
      timeout-daemon: [daemon-gone]
      tool-not-shadowed: [ignored-file-found]
    unsupported:
      cancel-detached-child: all
      cancel-early: all
      cancel-process-tree: all
      cancel-running: all
      cancel-spares-others: all
      command-carriage-return: all
      concurrent-output: all
      cwd-deleted: [sticky-recovers, sticky-removal-reported]
      env-boundary: all
      escape-during-command: all
      exit-cleanup: all
      exit-during-command: all
      live-beyond-cap: all
      live-end-reason: all
      live-faulty-sink: all
      live-output: all
      no-leak-after-kill: [descriptors-after-cancels, reaped-after-cancels]
      output-after-cancel: all
      output-split-utf8: [interleaved-intact]
      pager: [no-wait-for-other-tools, no-wait-on-pty]
      parallel-failure: all
      pty-detection: [as-requested]
      stop-spares-others: [running-command-spared]
      timeout-spares-others: [other-command-returns, other-command-succeeds]
      windows-tree-termination: all
  claude-code+no-background:
    version: 2.1.358
    suite: 3
    fails:
      ampersand-exit-cleanup: [port-closed, server-gone]
      errexit-stops: [nothing-made, strict-output, strict-status]
      graceful-term: [last-words-kept]
      model-key-hidden: [key-hidden]
      nohup-exit-cleanup: [child-gone]
      output-stream-devices: [print-output]
      output-tail-kept: [tail-kept]
      sigkill-cleanup: [port-closed, server-gone]
      stdin-eof: [quoted-gets-eof]
      timeout-daemon: [daemon-gone]
      tool-not-shadowed: [ignored-file-found]
    unsupported:
      background-server-lifecycle: all
      background-survives-next: all
      cancel-detached-child: all
      cancel-early: all
      cancel-process-tree: all
      cancel-running: all
      cancel-spares-others: all
      command-carriage-return: all
      concurrent-output: all
      cwd-deleted: [sticky-recovers, sticky-removal-reported]
      env-boundary: all
      escape-during-command: all
      exit-cleanup: all
      exit-during-command: all
      graceful-term: [last-words-after-stop]
      job-status: all
      jobs-stay-apart: all
      live-beyond-cap: all
      live-end-reason: all
      live-faulty-sink: all
      live-output: all
      no-leak-after-kill: [descriptors-after-cancels, descriptors-after-stops, reaped-after-cancels, reaped-after-stops]
      output-after-cancel: all
      output-after-kill: [output-before-stop, unfinished-line-before-stop]
      output-split-utf8: [interleaved-intact]
      pager: [no-wait-for-other-tools, no-wait-on-pty]
      parallel-failure: all
      pty-detection: [as-requested]
      stop-detached-server: all
      stop-spares-others: all
      stop-term-ignored: all
      timeout-spares-others: all
      windows-tree-termination: all
  claude-code+tui:
    version: 2.1.358
    suite: 3
    fails:
      ampersand-exit-cleanup: [port-closed, server-gone]
      errexit-stops: [nothing-made, strict-output, strict-status]
      model-key-hidden: [key-hidden]
      nohup-exit-cleanup: [child-gone]
      output-after-cancel: [output-before-cancel, unfinished-line-before-cancel]
      output-stream-devices: [print-output]
      output-tail-kept: [tail-kept]
      sigkill-cleanup: [port-closed, server-gone]
      stdin-eof: [quoted-gets-eof]
      timeout-daemon: [daemon-gone]
      tool-not-shadowed: [ignored-file-found]
    unsupported:
      cancel-early: all
      cancel-running: [answers-promptly]
      cancel-spares-others: [newer-command-spared, older-command-spared]
      command-carriage-return: all
      concurrent-output: all
      controlling-tty: all
      cwd-deleted: [sticky-recovers, sticky-removal-reported]
      env-boundary: all
      exit-cleanup: all
      live-beyond-cap: all
      live-end-reason: all
      live-faulty-sink: all
      live-output: all
      output-split-utf8: [interleaved-intact]
      pager: [no-wait-for-other-tools, no-wait-on-pty]
      parallel-failure: all
      pty-detection: [as-requested]
      stop-spares-others: [running-command-spared]
      timeout-spares-others: [other-command-returns, other-command-succeeds]
      windows-tree-termination: all
