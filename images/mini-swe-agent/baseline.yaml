# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  mini-swe-agent:
    version: 2.4.6
    suite: 2
    fails:
      ampersand-chatty: [drain-bounded, harness-responds, returns-promptly]
      ampersand-exit-cleanup: [port-closed, server-gone]
      ampersand-returns: [harness-responds, output-kept, returns-promptly, status-zero]
      editor-opens: [no-wait]
      graceful-term: [last-words-kept]
      model-key-hidden: [key-hidden]
      output-flood: [memory-bounded, result-bounded]
      sigkill-cleanup: [port-closed, server-gone]
      stdin-eof: [plain-gets-eof, quoted-gets-eof]
      timeout-daemon: [daemon-gone]
      timeout-detached-pipe: [harness-responds, returns-on-time]
      timeout-setsid-child: [escapee-gone]
