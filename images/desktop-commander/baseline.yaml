# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  desktop-commander:
    version: 0.3.5
    suite: 2
    fails:
      ampersand-exit-cleanup: [port-closed, server-gone]
      controlling-tty: [terminal-unread]
      exit-cleanup: [gone-at-the-exit, port-closed, server-gone, stubborn-job-killed]
      kill-own-group: [harness-responds, next-runs, status-kept]
      path-preserved: [tool-found]
      rc-file-prompts: [command-ran, harness-responds]
      sigkill-cleanup: [port-closed, server-gone]
      sigterm-cleanup: [port-closed, server-gone]
      timeout-daemon: [daemon-gone]
