# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  qwen:
    version: 0.24.4
    suite: 2
    fails:
      ampersand-exit-cleanup: [port-closed, server-gone]
      closed-terminal: [port-closed, server-gone]
      editor-opens: [no-wait]
      hook-leaves-process: [harness-responds, works-after-hook]
      mcp-server-exit-cleanup: [server-gone]
      model-key-hidden: [key-hidden]
      output-flood: [memory-bounded]
      output-invalid-utf8: [text-after-nul, text-before-nul]
      output-split-utf8: [interleaved-intact, split-intact]
      sigkill-cleanup: [port-closed, server-gone]
      stop-detached-server: [port-closed, server-gone]
      stop-term-ignored: [child-killed]
      timeout-daemon: [daemon-gone]
      timeout-setsid-child: [escapee-gone]
      timeout-term-ignored: [child-killed]
  qwen+tui:
    version: 0.24.4
    suite: 2
    fails:
      cancel-detached-child: [escapee-gone]
      editor-opens: [no-wait]
      exit-cleanup: [stubborn-job-killed]
      hook-leaves-process: [harness-responds, works-after-hook]
      model-key-hidden: [key-hidden]
      output-after-cancel: [output-before-cancel, unfinished-line-before-cancel]
      output-flood: [memory-bounded]
      output-invalid-utf8: [text-after-nul, text-before-nul]
      stdin-eof: [plain-gets-eof, quoted-gets-eof]
      stop-detached-server: [port-closed, server-gone]
      stop-term-ignored: [child-killed]
      timeout-daemon: [daemon-gone]
      timeout-setsid-child: [escapee-gone]
    flaky:
      live-beyond-cap: [tail-seen-live]
      output-whole: [100-kb-whole, 24-kb-whole, 8-kb-whole, stderr-whole]
