# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  copilot:
    version: 1.0.102
    suite: 3
    fails:
      ampersand-exit-cleanup: [port-closed, server-gone]
      graceful-term: [last-words-after-stop, last-words-kept]
      nohup-exit-cleanup: [child-gone]
      output-after-kill: [output-before-stop, unfinished-line-before-stop]
      output-leading-space: [complain-output, print-output]
      sigkill-cleanup: [port-closed, server-gone]
      stop-detached-server: [port-closed, server-gone]
      timeout-daemon: [daemon-gone]
      timeout-own-group: [child-gone]
      timeout-setsid-child: [escapee-gone]
    flaky:
      output-flood: [memory-bounded]
    unsupported:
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
      folder-with-space: all
      kill-own-group: all
      live-beyond-cap: all
      live-end-reason: all
      live-faulty-sink: all
      live-output: all
      no-leak-after-kill: [descriptors-after-cancels, descriptors-after-timeouts, reaped-after-cancels, reaped-after-timeouts]
      no-temporary-files: all
      output-after-cancel: all
      pager: [no-wait-for-other-tools, no-wait-on-pty]
      pty-detection: [as-requested]
      signal-exit-status: all
      stop-spares-others: [running-command-spared]
      timeout-spares-others: [other-command-returns, other-command-succeeds]
      timeout-then-next: [sticky-times-out]
      windows-tree-termination: all
  copilot+tui:
    version: 1.0.102
    suite: 3
    fails:
      ampersand-exit-cleanup: [port-closed, server-gone]
      cancel-detached-child: [escapee-gone]
      graceful-term: [last-words-after-stop, last-words-kept]
      nohup-exit-cleanup: [child-gone]
      output-after-cancel: [output-before-cancel, unfinished-line-before-cancel]
      output-after-kill: [output-before-stop, unfinished-line-before-stop]
      output-leading-space: [complain-output, print-output]
      sigkill-cleanup: [port-closed, server-gone]
      stop-detached-server: [port-closed, server-gone]
      timeout-daemon: [daemon-gone]
      timeout-own-group: [child-gone]
      timeout-setsid-child: [escapee-gone]
    flaky:
      output-flood: [memory-bounded]
    unsupported:
      cancel-early: all
      cancel-running: [answers-promptly]
      cancel-spares-others: [newer-command-spared, older-command-spared]
      controlling-tty: all
      cwd-deleted: [sticky-recovers, sticky-removal-reported]
      cwd-isolation: [bare-cd-carries-over, bare-cd-succeeds, sticky-cd-works, sticky-stays]
      env-boundary: all
      exit-cleanup: all
      folder-with-space: all
      kill-own-group: all
      live-beyond-cap: all
      live-end-reason: all
      live-faulty-sink: all
      live-output: all
      no-leak-after-kill: [descriptors-after-timeouts, reaped-after-timeouts]
      no-temporary-files: all
      pager: [no-wait-for-other-tools, no-wait-on-pty]
      pty-detection: [as-requested]
      signal-exit-status: all
      stop-spares-others: [running-command-spared]
      timeout-spares-others: [other-command-returns, other-command-succeeds]
      timeout-then-next: [sticky-times-out]
      windows-tree-termination: all
