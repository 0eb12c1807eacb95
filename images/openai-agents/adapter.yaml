format: 1
name: openai-agents
description: The Shell capability of the OpenAI Agents SDK's sandbox agents, on its local Unix sandbox.
kind: library
upstream: https://github.com/openai/openai-agents-python
package: {registry: pypi, name: openai-agents, version: 0.28.0}
capabilities:
  shell: sh
  timeout: yield
  default_timeout: 10
  background: true
  cancel: true
  concurrent: true
  explicit_env: true
  pty_on_request: true
  model_key: true
modes:
  tty:
    description: "Every command gets `tty: true`, without which the tool can't stop it."
    capabilities: {stop: true, input: true, merged_streams: true, tty: [stdin, stdout, stderr]}
notes:
  - >-
    These are the results of the `exec_command` and `write_stdin` tools on `UnixLocalSandboxClient`. The SDK's
    `ShellTool` and `LocalShellTool` run nothing themselves: they call an executor that the application writes.
limits: {memory_mb: 2048}
weight: 3
known_faults:
  - fixtures:
      [cancel-detached-child, cancel-process-tree, cancel-running, escape-during-command, model-key-hidden,
       no-leak-after-kill, nohup-exit-cleanup, output-after-cancel, output-flood, pager]
    versions: ==0.28.0
    modes: [default, tty]
    confirmed: By its standalone script
  - fixtures:
      [ampersand-chatty, ampersand-exit-cleanup, ampersand-returns, editor-opens, output-split-utf8, sigkill-cleanup,
       stdin-eof]
    versions: ==0.28.0
    modes: [default]
    confirmed: By its standalone script
  - fixtures: [stop-detached-server, timeout-daemon, timeout-own-group, timeout-setsid-child]
    versions: ==0.28.0
    modes: [tty]
    confirmed: By its standalone script
