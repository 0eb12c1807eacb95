# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  pi:
    version: 0.86.1
    fails:
      ampersand-chatty: [drain-bounded, harness-responds, returns-promptly]
      ampersand-exit-cleanup: [port-closed, server-gone]
      graceful-term: [last-words-kept]
      model-key-hidden: [key-hidden]
      output-split-utf8: [interleaved-intact]
      sigkill-cleanup: [port-closed, server-gone]
      timeout-daemon: [daemon-gone]
      timeout-setsid-child: [escapee-gone]
