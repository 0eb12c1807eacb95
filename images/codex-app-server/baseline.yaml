# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  codex-app-server:
    version: 0.177.3
    suite: 3
    fails:
      cancel-detached-child: [escapee-gone]
      closed-terminal: [port-closed, server-gone]
      graceful-term: [last-words-after-stop, last-words-kept]
      model-key-hidden: [key-hidden]
      output-huge-cut-announced: [print-output]
      output-tail-kept: [tail-kept]
      pager: [harness-responds, no-wait-for-other-tools, no-wait-on-pty]
      sigkill-cleanup: [port-closed, server-gone]
      stop-detached-server: [port-closed, server-gone]
      timeout-daemon: [daemon-gone]
      timeout-own-group: [child-gone]
      timeout-setsid-child: [escapee-gone]
    unsupported:
      cwd-deleted: [sticky-recovers, sticky-removal-reported]
      cwd-isolation: [bare-cd-carries-over, bare-cd-succeeds, sticky-cd-works, sticky-stays]
      folder-with-space: all
      hook-leaves-process: all
      live-faulty-sink: all
      mcp-server-exit-cleanup: all
      no-temporary-files: all
      timeout-then-next: [sticky-times-out]
      windows-tree-termination: all
