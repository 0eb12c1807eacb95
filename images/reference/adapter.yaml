format: 1
name: reference
description: A short subprocess runner that keeps every contract. Read it as the model answer.
kind: reference
capabilities:
  shell: sh
  timeout: kill
  default_timeout: 120
  default_timeout_setting: true
  hook: true
  mcp_server: true
  background: true
  stop: true
  cancel: true
  concurrent: true
  cwd: [isolated, sticky]
  explicit_env: true
  pty_on_request: true
  live: callback
  own_process: true
  model_key: true
helpers: ['^\S+ -IS \S+/keeper\.py ']
