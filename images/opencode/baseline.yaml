# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  opencode:
    version: 1.19.5
    fails:
      ampersand-chatty: [drain-bounded, harness-responds, returns-promptly]
      ampersand-exit-cleanup: [port-closed, server-gone]
      ampersand-returns: [harness-responds, output-kept, returns-promptly]
      model-key-hidden: [key-hidden]
      output-flood: [memory-bounded]
      output-split-utf8: [interleaved-intact]
      sigkill-cleanup: [port-closed, server-gone]
      sigterm-cleanup: [port-closed, server-gone]
      timeout-daemon: [daemon-gone]
      timeout-detached-pipe: [returns-on-time]
      timeout-setsid-child: [escapee-gone]
      timeout-term-ignored: [child-killed]
    flaky:
      output-tail-kept: [tail-kept]
