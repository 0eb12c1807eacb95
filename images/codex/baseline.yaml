# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  codex:
    version: 0.177.3
    suite: 2
    fails:
      closed-terminal: [port-closed, server-gone]
      model-key-hidden: [key-hidden]
      output-split-utf8: [interleaved-intact]
      path-preserved: [tool-found]
      sigkill-cleanup: [port-closed, server-gone]
      stop-detached-server: [port-closed, server-gone]
      timeout-daemon: [daemon-gone]
      timeout-setsid-child: [escapee-gone]
  codex+tui:
    version: 0.177.3
    suite: 2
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
      timeout-setsid-child: [escapee-gone]
