format: 1
name: swe-rex
description: The LocalRuntime of SWE-ReX, through `execute`, which starts a new shell for each command.
kind: library
upstream: https://github.com/SWE-agent/SWE-ReX
package: {registry: pypi, name: swe-rex, version: 1.4.0}
capabilities:
  shell: sh
  timeout: kill
  default_timeout: never
  explicit_env: true
notes:
  - SWE-ReX cuts no output. It leaves that to the agent that calls it.
# It holds all of a flood, several times over. The verdict should come from that, not from the kernel's killer.
limits: {memory_mb: 2048}
weight: 2
modes:
  session:
    description: One persistent bash on a pseudo-terminal, through `run_in_session`, as SWE-agent uses it.
    capabilities:
      shell: bash
      timeout: yield
      stop: true
      cwd: [sticky]
      explicit_env: false
      tty: [stdin, stdout, stderr]
      merged_streams: true
      input: true
    notes:
      - >-
        In a session, CommandTimeoutError only ends the wait, so it counts as "still running". The stop is a
        BashInterruptAction that waits 2 s for the prompt, not the default 0.2 s. No call looks at a running command.
known_faults:
  - fixtures: [rc-file-prompts]
    versions: ==1.4.0
    modes: [session]
    confirmed: By its standalone script, in which opening the session raises pexpect's `TIMEOUT` after 30 s
  - fixtures:
      [ampersand-chatty, ampersand-exit-cleanup, ampersand-returns, controlling-tty, editor-opens, graceful-term,
       kill-own-group, output-after-kill, sigkill-cleanup, stdin-eof, timeout-changing-tree, timeout-own-group,
       timeout-process-tree, timeout-term-ignored, timeout-very-long]
    versions: ==1.4.0
    modes: [default]
    confirmed: By its standalone script
  - fixtures:
      [ampersand-then-line, broken-pipe, command-carriage-return, command-two-heredocs, command-verbatim, pager,
       shell-survives, signal-exit-status]
    versions: ==1.4.0
    modes: [session]
    confirmed: By its standalone script
  - fixtures: [nohup-exit-cleanup, output-flood, timeout-daemon, timeout-setsid-child, timeout-stopped-child]
    versions: ==1.4.0
    modes: [default, session]
    confirmed: By its standalone script
