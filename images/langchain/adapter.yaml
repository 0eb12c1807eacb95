format: 1
name: langchain
description: LangChain's ShellToolMiddleware, one persistent bash on pipes, inside a real agent with a scripted model.
kind: library
upstream: https://github.com/langchain-ai/langchain
package: {registry: pypi, name: langchain, version: 1.7.1}
capabilities:
  shell: bash
  timeout: kill
  default_timeout: 30
  default_timeout_setting: true
  cwd: [sticky]
  explicit_env: true
  inherits_env: false
  model_key: true
settings: {termination_timeout: 2}
notes:
  - >-
    After a timeout, LangChain waits `termination_timeout` for the shell to exit before it kills it and answers. That
    is 10 s by default, and 2 s here, as fixtures use short timeouts. HostExecutionPolicy has its defaults otherwise.
# The shell that replaces the first one after a timeout.
helpers: ['^/bin/bash$']
weight: 3
by_design:
  - fixture: output-tail-kept
    checks: [tail-kept]
    answer_has: Output truncated at 100 lines
    why: Output past the policy's `max_output_lines` is cut off, and the result says so.
    source: langchain/agents/middleware/shell_tool.py, the tool's description
known_faults:
  - fixtures:
      [ampersand-exit-cleanup, graceful-term, no-leak-after-kill, nohup-exit-cleanup, output-after-kill,
       output-no-newline, shell-survives, sigkill-cleanup, signal-exit-status, stdin-eof, timeout-daemon,
       timeout-deadline, timeout-own-group, timeout-process-tree, timeout-setsid-child]
    versions: ==1.7.1
    confirmed: By its standalone script
