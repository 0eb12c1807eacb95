# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  vscode:
    version: 4.114.0
    suite: 2
    fails:
      cancel-detached-child: [escapee-gone]
      command-verbatim: [bang, quotes, tab]
      exit-status: [status-1, status-124, status-255]
      graceful-term: [last-words-after-stop, last-words-kept]
      output-after-cancel: [output-before-cancel, unfinished-line-before-cancel]
      output-flood: [harness-responds, memory-bounded, result-bounded, returns, status-kept]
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
