# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  acp:
    version: 0.19.1
    suite: 3
    fails:
      editor-opens: [no-wait]
      output-split-utf8: [interleaved-intact]
      output-stream-devices: [print-output]
      sigkill-cleanup: [port-closed, server-gone]
      timeout-daemon: [daemon-gone]
    flaky:
      cancel-running: [rest-never-ran]
    unsupported:
      cwd-deleted: [sticky-recovers, sticky-removal-reported]
      cwd-isolation: [bare-cd-carries-over, bare-cd-succeeds, sticky-cd-works, sticky-stays]
      env-boundary: all
      folder-with-space: all
      hook-leaves-process: all
      live-faulty-sink: all
      mcp-server-exit-cleanup: all
      model-key-hidden: all
      no-temporary-files: all
      pager: [no-wait-for-other-tools, no-wait-on-pty]
      pty-detection: [as-requested]
      timeout-default: all
      timeout-then-next: [sticky-times-out]
      windows-tree-termination: all
