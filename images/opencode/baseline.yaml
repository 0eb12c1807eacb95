# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  opencode:
    version: 1.19.5
    suite: 2
    fails:
      ampersand-chatty: [drain-bounded, harness-responds, returns-promptly]
      ampersand-exit-cleanup: [port-closed, server-gone]
      ampersand-returns: [harness-responds, output-kept, returns-promptly]
      closed-terminal: [port-closed, server-gone]
      editor-opens: [no-wait]
      model-key-hidden: [key-hidden]
      output-flood: [memory-bounded]
      output-split-utf8: [interleaved-intact]
      sigkill-cleanup: [port-closed, server-gone]
      signal-exit-status: [output-before-signal]
      sigterm-cleanup: [port-closed, server-gone]
      timeout-daemon: [daemon-gone]
      timeout-detached-pipe: [returns-on-time]
      timeout-setsid-child: [escapee-gone]
      timeout-term-ignored: [child-killed]
    flaky:
      output-tail-kept: [tail-kept]
  opencode+tui:
    version: 1.19.5
    suite: 2
    fails:
      ampersand-chatty: [drain-bounded, harness-responds, returns-promptly]
      ampersand-exit-cleanup: [port-closed, server-gone]
      ampersand-returns: [harness-responds, output-kept, returns-promptly]
      cancel-detached-child: [escapee-gone]
      cancel-process-tree: [stubborn-tree-killed]
      editor-opens: [no-wait]
      live-beyond-cap: [tail-seen-live]
      model-key-hidden: [key-hidden]
      output-flood: [memory-bounded]
      output-split-utf8: [interleaved-intact]
      sigkill-cleanup: [port-closed, server-gone]
      signal-exit-status: [output-before-signal]
      timeout-daemon: [daemon-gone]
      timeout-detached-pipe: [returns-on-time]
      timeout-setsid-child: [escapee-gone]
      timeout-term-ignored: [child-killed]
    flaky:
      output-tail-kept: [tail-kept]
