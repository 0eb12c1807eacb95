# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  openclaw:
    version: 2026.9.6
    suite: 2
    fails:
      ampersand-chatty: [drain-bounded, harness-responds, returns-promptly]
      ampersand-returns: [harness-responds, output-kept, returns-promptly, status-zero]
      output-flood: [status-kept]
      path-preserved: [tool-found]
      stop-detached-server: [port-closed, server-gone]
      timeout-daemon: [daemon-gone]
      timeout-detached-pipe: [returns-on-time]
      timeout-setsid-child: [escapee-gone]
      timeout-under-flood: [returns-on-time]
    flaky:
      output-flood: [memory-bounded]
