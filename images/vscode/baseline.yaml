# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  vscode:
    version: 4.114.0
    suite: 3
    fails:
      ampersand-then-line: [lines-output]
      cancel-detached-child: [escapee-gone]
      command-carriage-return: [sum-output]
      command-verbatim: [bang, quotes, tab]
      errexit-stops: [strict-status]
      exit-status: [status-1, status-124, status-255]
      graceful-term: [last-words-after-stop, last-words-kept]
      nohup-exit-cleanup: [child-gone]
      output-after-cancel: [output-before-cancel, unfinished-line-before-cancel]
      output-flood: [harness-responds, memory-bounded, result-bounded, returns, status-kept]
      output-like-command: [line-kept]
      output-whole: [100-kb-whole]
      path-preserved: [tool-found]
      rc-file-prompts: [command-ran]
      signal-exit-status: [output-before-signal]
      stop-detached-server: [port-closed, server-gone]
      timeout-daemon: [daemon-gone]
      timeout-setsid-child: [escapee-gone]
    flaky:
      exit-cleanup: [gone-at-the-exit]
      sigkill-cleanup: [port-closed, server-gone]
    unsupported:
      cancel-spares-others: [newer-command-spared, older-command-spared]
      concurrent-output: all
      cwd-deleted: [isolated-recovers, isolated-removal-reported]
      cwd-isolation: [isolated-cd-works, isolated-returns-home]
      env-boundary: all
      exit-on-time: [waits-past-closed-output]
      hook-leaves-process: all
      live-beyond-cap: all
      live-end-reason: all
      live-faulty-sink: all
      live-output: all
      mcp-server-exit-cleanup: all
      model-key-hidden: all
      output-split-utf8: [interleaved-intact]
      pager: [no-wait-for-other-tools, no-wait-on-pty]
      parallel-failure: all
      pty-detection: [as-requested]
      stop-spares-others: [running-command-spared]
      timeout-default: all
      timeout-spares-others: [other-command-returns, other-command-succeeds]
      windows-tree-termination: all
