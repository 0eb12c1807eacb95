# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  pi:
    version: 0.86.1
    suite: 3
    fails:
      ampersand-chatty: [drain-bounded, harness-responds, returns-promptly]
      ampersand-exit-cleanup: [port-closed, server-gone]
      editor-opens: [no-wait]
      graceful-term: [last-words-kept]
      model-key-hidden: [key-hidden]
      nohup-exit-cleanup: [child-gone]
      output-split-utf8: [interleaved-intact]
      output-stream-devices: [print-output]
      sigkill-cleanup: [port-closed, server-gone]
      timeout-daemon: [daemon-gone]
      timeout-own-group: [child-gone]
      timeout-setsid-child: [escapee-gone]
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
      windows-tree-termination: all
  pi+tui:
    version: 0.86.1
    suite: 3
    fails:
      ampersand-chatty: [drain-bounded, harness-responds, returns-promptly]
      ampersand-exit-cleanup: [port-closed, server-gone]
      cancel-detached-child: [escapee-gone]
      editor-opens: [no-wait]
      graceful-term: [last-words-kept]
      model-key-hidden: [key-hidden]
      nohup-exit-cleanup: [child-gone]
      output-split-utf8: [interleaved-intact]
      output-stream-devices: [print-output]
      sigkill-cleanup: [port-closed, server-gone]
      timeout-daemon: [daemon-gone]
      timeout-own-group: [child-gone]
      timeout-setsid-child: [escapee-gone]
    unsupported:
      background-server-lifecycle: all
      background-survives-next: all
      cancel-early: all
      cancel-running: [answers-promptly]
      cancel-spares-others: all
      controlling-tty: all
      cwd-deleted: [sticky-recovers, sticky-removal-reported]
      cwd-isolation: [bare-cd-carries-over, bare-cd-succeeds, sticky-cd-works, sticky-stays]
      env-boundary: all
      exit-cleanup: all
      folder-with-space: all
      graceful-term: [last-words-after-stop]
      hook-leaves-process: all
      job-status: all
      jobs-stay-apart: all
      live-end-reason: all
      live-faulty-sink: all
      live-output: [end-announced, start-announced]
      mcp-server-exit-cleanup: all
      no-leak-after-kill: [descriptors-after-stops, reaped-after-stops]
      no-temporary-files: all
      output-after-kill: [output-before-stop, unfinished-line-before-stop]
      pager: [no-wait-for-other-tools, no-wait-on-pty]
      pty-detection: [as-requested]
      stop-detached-server: all
      stop-spares-others: all
      stop-term-ignored: all
      timeout-default: all
      timeout-spares-others: all
      timeout-then-next: [sticky-times-out]
      windows-tree-termination: all
