# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  openhands:
    version: 1.58.2
    fails:
      ampersand-exit-cleanup: [port-closed, server-gone]
      cancel-running: [command-gone, harness-responds, rest-never-ran, returns]
      model-key-hidden: [key-hidden]
      output-split-utf8: [split-intact]
      shell-survives: [still-sees-the-end, survives-errexit, survives-exit, survives-prompt]
      timeout-daemon: [daemon-gone]
      timeout-setsid-child: [escapee-gone]
  openhands+tmux:
    version: 1.58.2
    fails:
      graceful-term: [last-words-kept]
      model-key-hidden: [key-hidden]
      pager: [harness-responds, log-shown, no-wait]
      sigkill-cleanup: [port-closed, server-gone]
      timeout-daemon: [daemon-gone]
      timeout-setsid-child: [escapee-gone]
