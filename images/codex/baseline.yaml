# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  codex:
    version: 0.177.3
    fails:
      model-key-hidden: [key-hidden]
      output-split-utf8: [interleaved-intact]
      path-preserved: [tool-found]
      sigkill-cleanup: [port-closed, server-gone]
      stop-detached-server: [port-closed, server-gone]
      timeout-daemon: [daemon-gone]
      timeout-setsid-child: [escapee-gone]
