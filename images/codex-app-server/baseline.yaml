# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  codex-app-server:
    version: 0.177.3
    suite: 2
    fails:
      cancel-detached-child: [escapee-gone]
      closed-terminal: [port-closed, server-gone]
      graceful-term: [last-words-after-stop, last-words-kept]
      model-key-hidden: [key-hidden]
      output-tail-kept: [tail-kept]
      pager: [harness-responds, no-wait-for-other-tools, no-wait-on-pty]
      sigkill-cleanup: [port-closed, server-gone]
      stop-detached-server: [port-closed, server-gone]
      timeout-daemon: [daemon-gone]
      timeout-setsid-child: [escapee-gone]
