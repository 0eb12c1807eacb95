# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  openai-agents:
    version: 0.28.0
    suite: 2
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
      output-after-cancel: [output-before-cancel, unfinished-line-before-cancel]
      output-flood: [memory-bounded, result-bounded]
      output-split-utf8: [interleaved-intact]
      pager: [harness-responds, no-wait-for-other-tools, no-wait-on-pty]
      sigkill-cleanup: [port-closed, server-gone]
      stdin-eof: [plain-gets-eof, quoted-gets-eof]
  openai-agents+tty:
    version: 0.28.0
    suite: 2
    fails:
      cancel-detached-child: [escapee-gone]
      cancel-process-tree: [stubborn-tree-killed]
      cancel-running: [command-gone, gone-when-reported, rest-never-ran]
      escape-during-command: [port-closed, server-gone]
      model-key-hidden: [key-hidden]
      no-leak-after-kill: [descriptors-after-cancels]
      output-after-cancel: [output-before-cancel, unfinished-line-before-cancel]
      output-flood: [memory-bounded, result-bounded]
      pager: [harness-responds, log-shown, no-wait, no-wait-for-other-tools, no-wait-on-pty, own-pager-works]
      stop-detached-server: [port-closed, server-gone]
      timeout-daemon: [daemon-gone]
      timeout-setsid-child: [escapee-gone]
