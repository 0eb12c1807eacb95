# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  acp:
    version: 0.19.1
    suite: 2
    fails:
      editor-opens: [no-wait]
      output-split-utf8: [interleaved-intact]
      sigkill-cleanup: [port-closed, server-gone]
      timeout-daemon: [daemon-gone]
    flaky:
      cancel-running: [rest-never-ran]
