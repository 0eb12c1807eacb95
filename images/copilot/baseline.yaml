# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  copilot:
    version: 1.0.102
    suite: 2
    fails:
      ampersand-exit-cleanup: [port-closed, server-gone]
      graceful-term: [last-words-after-stop, last-words-kept]
      output-after-kill: [output-before-stop, unfinished-line-before-stop]
      sigkill-cleanup: [port-closed, server-gone]
      stop-detached-server: [port-closed, server-gone]
      timeout-daemon: [daemon-gone]
      timeout-setsid-child: [escapee-gone]
    flaky:
      output-flood: [memory-bounded]
  copilot+tui:
    version: 1.0.102
    suite: 2
    fails:
      ampersand-exit-cleanup: [port-closed, server-gone]
      cancel-detached-child: [escapee-gone]
      graceful-term: [last-words-after-stop, last-words-kept]
      output-after-cancel: [output-before-cancel, unfinished-line-before-cancel]
      output-after-kill: [output-before-stop, unfinished-line-before-stop]
      sigkill-cleanup: [port-closed, server-gone]
      stop-detached-server: [port-closed, server-gone]
      timeout-daemon: [daemon-gone]
      timeout-setsid-child: [escapee-gone]
    flaky:
      output-flood: [memory-bounded]
