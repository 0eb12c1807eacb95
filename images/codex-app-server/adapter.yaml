format: 1
name: codex-app-server
description: The `command/exec` method of Codex's app server, which applications call without a model.
kind: protocol
upstream: https://github.com/openai/codex
package: {registry: npm, name: "@openai/codex", version: 0.177.3}
base: node
capabilities:
  timeout: kill
  background: true
  stop: true
  cancel: true
  concurrent: true
  explicit_env: true
  pty_on_request: true
  live: streamed
  own_process: true
  model_key: true
notes:
  - >-
    Codex's own sandbox is off (`dangerFullAccess`), because it can't start in an unprivileged container. With it on,
    process cleanup may differ.
  - This is `command/exec` with `/bin/sh -c COMMAND`, not the shell tool that Codex gives to its model.
