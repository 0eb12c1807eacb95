format: 1
name: deepagents
description: The LocalShellBackend of Deep Agents, which runs the commands of its `execute` tool.
kind: library
upstream: https://github.com/langchain-ai/deepagents
package: {registry: pypi, name: deepagents, version: 0.7.32}
capabilities:
  shell: sh
  timeout: kill
  default_timeout: 120
  default_timeout_setting: true
  concurrent: true
  explicit_env: true
  inherits_env: false
  model_key: true
notes:
  - This is the result of `LocalShellBackend.execute`, with default options. Commands get an empty environment.
# It holds all of a flood, several times over. The verdict should come from that, not from the kernel's killer.
limits: {memory_mb: 2048}
weight: 4
by_design:
  - fixture: output-tail-kept
    checks: [tail-kept]
    answer_has: Output truncated at 100000 bytes
    why: Output past `max_output_bytes` is cut off, and the result says so.
    source: deepagents/backends/local_shell.py, the docstring of LocalShellBackend.__init__
known_faults:
  - fixtures:
      [ampersand-chatty, ampersand-exit-cleanup, ampersand-returns, graceful-term, nohup-exit-cleanup,
       output-after-kill, output-flood, output-invalid-utf8, output-leading-space, sigkill-cleanup,
       timeout-changing-tree, timeout-daemon, timeout-own-group, timeout-process-tree, timeout-setsid-child,
       timeout-stopped-child, timeout-term-ignored]
    versions: ==0.7.32
    confirmed: By its standalone script
