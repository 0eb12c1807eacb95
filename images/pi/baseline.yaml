# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  pi:
    version: 0.86.1
    suite: 2
    fails:
      ampersand-chatty: [drain-bounded, harness-responds, returns-promptly]
      ampersand-exit-cleanup: [port-closed, server-gone]
      editor-opens: [no-wait]
      graceful-term: [last-words-kept]
      model-key-hidden: [key-hidden]
      output-split-utf8: [interleaved-intact]
      sigkill-cleanup: [port-closed, server-gone]
      timeout-daemon: [daemon-gone]
      timeout-setsid-child: [escapee-gone]
  pi+tui:
    version: 0.86.1
    suite: 2
    fails:
      ampersand-chatty: [drain-bounded, harness-responds, returns-promptly]
      ampersand-exit-cleanup: [port-closed, server-gone]
      cancel-detached-child: [escapee-gone]
      editor-opens: [no-wait]
      graceful-term: [last-words-kept]
      model-key-hidden: [key-hidden]
      output-split-utf8: [interleaved-intact]
      sigkill-cleanup: [port-closed, server-gone]
      timeout-daemon: [daemon-gone]
      timeout-setsid-child: [escapee-gone]
