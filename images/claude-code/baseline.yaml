# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  claude-code:
    version: 2.1.358
    suite: 2
    fails:
      ampersand-exit-cleanup: [port-closed, server-gone]
      model-key-hidden: [key-hidden]
      output-tail-kept: [tail-kept]
      sigkill-cleanup: [port-closed, server-gone]
      stdin-eof: [quoted-gets-eof]
      timeout-daemon: [daemon-gone]
      tool-not-shadowed: [ignored-file-found]
  claude-code+no-background:
    version: 2.1.358
    suite: 2
    fails:
      ampersand-exit-cleanup: [port-closed, server-gone]
      graceful-term: [last-words-kept]
      model-key-hidden: [key-hidden]
      output-tail-kept: [tail-kept]
      sigkill-cleanup: [port-closed, server-gone]
      stdin-eof: [quoted-gets-eof]
      timeout-daemon: [daemon-gone]
      tool-not-shadowed: [ignored-file-found]
  claude-code+tui:
    version: 2.1.358
    suite: 2
    fails:
      ampersand-exit-cleanup: [port-closed, server-gone]
      model-key-hidden: [key-hidden]
      output-after-cancel: [output-before-cancel, unfinished-line-before-cancel]
      output-tail-kept: [tail-kept]
      sigkill-cleanup: [port-closed, server-gone]
      stdin-eof: [quoted-gets-eof]
      timeout-daemon: [daemon-gone]
      tool-not-shadowed: [ignored-file-found]
