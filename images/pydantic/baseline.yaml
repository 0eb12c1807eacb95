# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  pydantic:
    version: 0.81.0
    suite: 3
    fails:
      ampersand-exit-cleanup: [port-closed, server-gone]
      cancel-detached-child: [escapee-gone]
      cwd-deleted: [harness-responds, isolated-recovers, isolated-removal-reported]
      graceful-term: [last-words-kept]
      live-beyond-cap: [tail-seen-live]
      live-end-reason: [timeout-reads-as-killed]
      nohup-exit-cleanup: [child-gone]
      output-after-cancel: [output-before-cancel, unfinished-line-before-cancel]
      output-flood: [returns, status-kept]
      sigkill-cleanup: [port-closed, server-gone]
      stop-detached-server: [port-closed, server-gone]
      timeout-daemon: [daemon-gone]
      timeout-own-group: [child-gone]
      timeout-setsid-child: [escapee-gone]
    unsupported:
      closed-terminal: all
      editor-opens: all
      exit-cleanup: all
      hook-leaves-process: all
      live-faulty-sink: all
      mcp-server-exit-cleanup: all
      pager: [no-wait-for-other-tools, no-wait-on-pty]
      path-preserved: all
      pty-detection: [as-requested]
      sigterm-cleanup: all
      windows-tree-termination: all
