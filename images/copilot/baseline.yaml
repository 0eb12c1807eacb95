# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  copilot:
    version: 1.0.102
    fails:
      ampersand-exit-cleanup: [port-closed, server-gone]
      graceful-term: [last-words-kept]
      output-after-kill: [output-before-stop]
      sigkill-cleanup: [port-closed, server-gone]
      stop-detached-server: [port-closed, server-gone]
      timeout-daemon: [daemon-gone]
      timeout-setsid-child: [escapee-gone]
