# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  qwen:
    version: 0.24.4
    fails:
      ampersand-exit-cleanup: [port-closed, server-gone]
      model-key-hidden: [key-hidden]
      output-flood: [memory-bounded]
      output-invalid-utf8: [text-after-nul, text-before-nul]
      output-split-utf8: [interleaved-intact, split-intact]
      sigkill-cleanup: [port-closed, server-gone]
      stop-detached-server: [port-closed, server-gone]
      timeout-daemon: [daemon-gone]
      timeout-setsid-child: [escapee-gone]
      timeout-term-ignored: [child-killed]
