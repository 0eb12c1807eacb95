# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  gemini:
    version: 0.72.0
    suite: 3
    fails:
      ampersand-chatty: [drain-bounded, harness-responds, returns-promptly]
      ampersand-exit-cleanup: [port-closed, server-gone]
      ampersand-returns: [harness-responds, output-kept, returns-promptly, status-zero]
      exit-cleanup: [stubborn-job-killed]
      hook-leaves-process: [harness-responds, works-after-hook]
      model-key-hidden: [key-hidden]
      nohup-exit-cleanup: [child-gone]
      output-invalid-utf8: [text-after-nul, text-before-nul]
      output-leading-space: [complain-output, print-output]
      output-stream-devices: [print-output]
      sigkill-cleanup: [port-closed, server-gone]
      timeout-daemon: [daemon-gone]
      timeout-stopped-child: [afterwards-gone]
      timeout-term-ignored: [child-killed]
    flaky:
      output-flood: [harness-responds, memory-bounded, result-bounded, returns, status-kept]
    unsupported:
      background-server-lifecycle: [gone-when-reported, port-closed, server-gone, stop-answers-promptly]
      cancel-detached-child: all
      cancel-early: all
      cancel-process-tree: all
      cancel-running: all
      cancel-spares-others: all
      cwd-deleted: [sticky-recovers, sticky-removal-reported]
      cwd-isolation: [bare-cd-carries-over, bare-cd-succeeds, sticky-cd-works, sticky-stays]
      env-boundary: all
      escape-during-command: all
      exit-during-command: all
      folder-with-space: all
      graceful-term: [last-words-after-stop]
      job-status: [says-stopped, stop-is-no-success, stopped-job-is-no-success]
      jobs-stay-apart: all
      live-beyond-cap: all
      live-end-reason: all
      live-faulty-sink: all
      live-output: all
      no-leak-after-kill: all
      no-temporary-files: all
      output-after-cancel: all
      output-after-kill: [output-before-stop, unfinished-line-before-stop]
      pager: [no-wait-for-other-tools, no-wait-on-pty]
      pty-detection: [as-requested]
      stop-detached-server: all
      stop-spares-others: all
      stop-term-ignored: all
      timeout-spares-others: [other-command-returns, other-command-succeeds]
      timeout-then-next: [sticky-times-out]
      timeout-under-flood: all
      timeout-very-long: all
      windows-tree-termination: all
  gemini+tui:
    version: 0.72.0
    suite: 3
    fails:
      graceful-term: [last-words-kept]
      model-key-hidden: [key-hidden]
      nohup-exit-cleanup: [child-gone]
      output-after-cancel: [output-before-cancel, unfinished-line-before-cancel]
      stdin-eof: [plain-gets-eof, quoted-gets-eof]
      timeout-daemon: [daemon-gone]
      timeout-stopped-child: [afterwards-gone]
    flaky:
      live-beyond-cap: [tail-seen-live]
      output-flood: [harness-responds, memory-bounded, result-bounded, returns, status-kept]
      output-tail-kept: [tail-kept]
      output-whole: [100-kb-whole, 24-kb-whole, 8-kb-whole, stderr-whole]
    unsupported:
      background-server-lifecycle: [gone-when-reported, port-closed, server-gone, stop-answers-promptly]
      cancel-early: all
      cancel-running: [answers-promptly]
      cancel-spares-others: [newer-command-spared, older-command-spared]
      controlling-tty: all
      cwd-deleted: [sticky-recovers, sticky-removal-reported]
      cwd-isolation: [bare-cd-carries-over, bare-cd-succeeds, sticky-cd-works, sticky-stays]
      env-boundary: all
      folder-with-space: all
      graceful-term: [last-words-after-stop]
      job-status: [says-stopped, stop-is-no-success, stopped-job-is-no-success]
      jobs-stay-apart: all
      live-end-reason: all
      live-faulty-sink: all
      live-output: [end-announced, start-announced]
      no-leak-after-kill: [descriptors-after-stops, descriptors-after-timeouts, reaped-after-stops, reaped-after-timeouts]
      no-temporary-files: all
      output-after-kill: [output-before-stop, unfinished-line-before-stop]
      output-split-utf8: [interleaved-intact]
      pager: [no-wait-for-other-tools, no-wait-on-pty]
      pty-detection: [as-requested]
      stop-detached-server: all
      stop-spares-others: all
      stop-term-ignored: all
      timeout-spares-others: [other-command-returns, other-command-succeeds]
      timeout-then-next: [sticky-times-out]
      timeout-under-flood: all
      timeout-very-long: all
      windows-tree-termination: all
