# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  cline:
    version: 3.0.76
    suite: 2
    fails:
      ampersand-exit-cleanup: [port-closed, server-gone]
      closed-terminal: [port-closed, server-gone]
      editor-opens: [no-wait]
      graceful-term: [last-words-kept]
      output-after-kill: [stderr-before-timeout, stdout-before-timeout, unfinished-line-before-timeout]
      sigkill-cleanup: [port-closed, server-gone]
      timeout-daemon: [daemon-gone]
      timeout-setsid-child: [escapee-gone]
