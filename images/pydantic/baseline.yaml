# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  pydantic:
    version: 0.81.0
    fails:
      ampersand-exit-cleanup: [port-closed, server-gone]
      cwd-deleted: [harness-responds, isolated-recovers, isolated-removal-reported]
      graceful-term: [last-words-kept]
      live-beyond-cap: [tail-seen-live]
      output-flood: [returns, status-kept]
      sigkill-cleanup: [port-closed, server-gone]
      stop-detached-server: [port-closed, server-gone]
      timeout-daemon: [daemon-gone]
      timeout-setsid-child: [escapee-gone]
