# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  gemini:
    version: 0.72.0
    suite: 2
    fails:
      ampersand-chatty: [drain-bounded, harness-responds, returns-promptly]
      ampersand-exit-cleanup: [port-closed, server-gone]
      ampersand-returns: [harness-responds, output-kept, returns-promptly, status-zero]
      exit-cleanup: [stubborn-job-killed]
      hook-leaves-process: [harness-responds, works-after-hook]
      kill-own-group: [status-kept]
      model-key-hidden: [key-hidden]
      output-invalid-utf8: [text-after-nul, text-before-nul]
      sigkill-cleanup: [port-closed, server-gone]
      timeout-daemon: [daemon-gone]
      timeout-term-ignored: [child-killed]
    flaky:
      output-flood: [harness-responds, memory-bounded, result-bounded, returns, status-kept]
  gemini+tui:
    version: 0.72.0
    suite: 2
    fails:
      graceful-term: [last-words-kept]
      kill-own-group: [status-kept]
      model-key-hidden: [key-hidden]
      output-after-cancel: [output-before-cancel, unfinished-line-before-cancel]
      stdin-eof: [plain-gets-eof, quoted-gets-eof]
      timeout-daemon: [daemon-gone]
    flaky:
      live-beyond-cap: [tail-seen-live]
      output-flood: [harness-responds, memory-bounded, result-bounded, returns, status-kept]
      output-tail-kept: [tail-kept]
      output-whole: [100-kb-whole, 24-kb-whole, 8-kb-whole, stderr-whole]
