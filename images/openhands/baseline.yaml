# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  openhands:
    version: 1.58.2
    suite: 2
    fails:
      ampersand-exit-cleanup: [port-closed, server-gone]
      cancel-detached-child: [escapee-gone, harness-responds]
      cancel-process-tree: [harness-responds, stubborn-tree-killed]
      cancel-running: [answers-promptly, command-gone, gone-when-reported, harness-responds, next-runs, not-a-success, rest-never-ran,
        returns]
      command-verbatim: [tab]
      escape-during-command: [harness-responds, port-closed, server-gone, session-goes-on]
      model-key-hidden: [key-hidden]
      no-leak-after-kill: [descriptors-after-cancels, harness-responds, reaped-after-cancels]
      output-after-cancel: [harness-responds, output-before-cancel, unfinished-line-before-cancel]
      output-split-utf8: [split-intact]
      rc-file-prompts: [command-ran, harness-responds]
      shell-survives: [still-sees-the-end, survives-errexit, survives-exit, survives-prompt]
      timeout-daemon: [daemon-gone]
      timeout-setsid-child: [escapee-gone]
  openhands+tmux:
    version: 1.58.2
    suite: 2
    fails:
      cancel-detached-child: [escapee-gone]
      cancel-spares-others: [newer-command-spared, older-command-spared]
      command-verbatim: [tab]
      graceful-term: [last-words-kept]
      model-key-hidden: [key-hidden]
      pager: [harness-responds, log-shown, no-wait, own-pager-works]
      rc-file-prompts: [command-ran, harness-responds]
      sigkill-cleanup: [port-closed, server-gone]
      signal-exit-status: [output-before-signal]
      timeout-daemon: [daemon-gone]
      timeout-setsid-child: [escapee-gone]
