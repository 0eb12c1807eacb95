# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  gemini:
    version: 0.72.0
    fails:
      ampersand-chatty: [drain-bounded, harness-responds, returns-promptly]
      ampersand-exit-cleanup: [port-closed, server-gone]
      ampersand-returns: [harness-responds, output-kept, returns-promptly, status-zero]
      model-key-hidden: [key-hidden]
      output-invalid-utf8: [text-after-nul, text-before-nul]
      sigkill-cleanup: [port-closed, server-gone]
      timeout-daemon: [daemon-gone]
      timeout-term-ignored: [child-killed]
    flaky:
      output-flood: [harness-responds, memory-bounded, result-bounded, returns, status-kept]
