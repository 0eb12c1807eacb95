# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  openhands:
    version: 1.58.2
    suite: 3
    fails:
      ampersand-exit-cleanup: [port-closed, server-gone]
      cancel-detached-child: [escapee-gone, harness-responds]
      cancel-early: [harness-responds, waits-ending]
      cancel-process-tree: [harness-responds, stubborn-tree-killed]
      cancel-running: [answers-promptly, command-gone, gone-when-reported, harness-responds, next-runs, not-a-success, rest-never-ran,
        returns]
      command-carriage-return: [sum-output]
      command-verbatim: [tab]
      escape-during-command: [harness-responds, port-closed, server-gone, session-goes-on]
      long-command: [long-output]
      model-key-hidden: [key-hidden]
      no-leak-after-kill: [descriptors-after-cancels, harness-responds, reaped-after-cancels]
      nohup-exit-cleanup: [child-gone]
      output-after-cancel: [harness-responds, output-before-cancel, unfinished-line-before-cancel]
      output-split-utf8: [split-intact]
      rc-file-prompts: [command-ran, harness-responds]
      shell-survives: [still-sees-the-end, survives-errexit, survives-exit, survives-prompt]
      timeout-daemon: [daemon-gone]
      timeout-setsid-child: [escapee-gone]
      timeout-stopped-child: [afterwards-gone]
    unsupported:
      ampersand-then-line: all
      background-server-lifecycle: all
      background-survives-next: all
      cancel-spares-others: all
      closed-terminal: all
      concurrent-output: all
      cwd-deleted: [isolated-recovers, isolated-removal-reported]
      cwd-isolation: [isolated-cd-works, isolated-returns-home]
      env-boundary: all
      exit-cleanup: all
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
      no-leak-after-kill: [descriptors-after-stops, reaped-after-stops]
      output-after-kill: [output-before-stop, unfinished-line-before-stop]
      output-split-utf8: [interleaved-intact]
      pager: [no-wait-for-other-tools, no-wait-on-pty]
      parallel-failure: all
      pty-detection: [as-requested]
      sigterm-cleanup: all
      stop-detached-server: all
      stop-spares-others: all
      stop-term-ignored: all
      timeout-spares-others: all
      windows-tree-termination: all
  openhands+tmux:
    version: 1.58.2
    suite: 3
    fails:
      cancel-detached-child: [escapee-gone]
      cancel-spares-others: [newer-command-spared, older-command-spared]
      command-carriage-return: [sum-output]
      command-verbatim: [tab]
      graceful-term: [last-words-kept]
      model-key-hidden: [key-hidden]
      nohup-exit-cleanup: [child-gone]
      pager: [harness-responds, log-shown, no-wait, own-pager-works]
      rc-file-prompts: [command-ran, harness-responds]
      sigkill-cleanup: [port-closed, server-gone]
      signal-exit-status: [output-before-signal]
      timeout-daemon: [daemon-gone]
      timeout-setsid-child: [escapee-gone]
    unsupported:
      ampersand-then-line: all
      background-server-lifecycle: all
      background-survives-next: all
      cancel-spares-others: [job-spared]
      closed-terminal: all
      cwd-deleted: [isolated-recovers, isolated-removal-reported]
      cwd-isolation: [isolated-cd-works, isolated-returns-home]
      env-boundary: all
      exit-cleanup: all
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
      no-leak-after-kill: [descriptors-after-stops, reaped-after-stops]
      output-after-kill: [output-before-stop, unfinished-line-before-stop]
      output-split-utf8: [interleaved-intact]
      pager: [no-wait-for-other-tools, no-wait-on-pty]
      pty-detection: [as-requested]
      sigterm-cleanup: all
      stop-detached-server: all
      stop-spares-others: all
      stop-term-ignored: all
      timeout-spares-others: [job-spared]
      windows-tree-termination: all
