# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  deepagents:
    version: 0.7.32
    suite: 2
    fails:
      ampersand-chatty: [drain-bounded, harness-responds, returns-promptly]
      ampersand-exit-cleanup: [port-closed, server-gone]
      ampersand-returns: [harness-responds, output-kept, returns-promptly, status-zero]
      graceful-term: [last-words-kept]
      output-after-kill: [stderr-before-timeout, stdout-before-timeout, unfinished-line-before-timeout]
      output-flood: [memory-bounded]
      output-invalid-utf8: [text-after-bytes, text-before-bytes]
      output-tail-kept: [tail-kept]
      sigkill-cleanup: [port-closed, server-gone]
      timeout-changing-tree: [tree-gone]
      timeout-daemon: [daemon-gone]
      timeout-process-tree: [gone-when-reported, tree-gone]
      timeout-setsid-child: [escapee-gone]
      timeout-term-ignored: [child-killed, command-killed]
