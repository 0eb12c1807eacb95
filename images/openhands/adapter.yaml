format: 1
name: openhands
description: The TerminalExecutor of the OpenHands SDK, with one persistent bash on a pseudo-terminal.
kind: library
upstream: https://github.com/OpenHands/software-agent-sdk
package:
  registry: pypi
  name: openhands-tools
  version: 1.58.2
  python: "3.12"
  # The two are released together, and the tools accept any version of the SDK.
  also: ["openhands-sdk=={version}"]
capabilities:
  shell: bash
  timeout: yield
  default_timeout: 30
  default_timeout_setting: true
  stop: true
  cancel: true
  cwd: [sticky]
  tty: [stdin, stdout, stderr]
  merged_streams: true
  refuses: [several-lines]
  input: true
  model_key: true
settings: {terminal_type: subprocess}
notes:
  - >-
    A timeout only ends the wait (exit code -1). The lab then looks with an empty command and stops with `C-c`, as the
    tool tells a model to. A cancel is `TerminalExecutor.interrupt`.
  - Without tmux, the lab waits for the shell's next prompt between calls, as a model's own delay would.
# tmux and its panes' shells start on first use, and again after a reset.
helpers: ['^(\S*/)?tmux\b', '^(/usr)?/bin/bash( -i)?$', '^-bash$']
weight: 4
modes:
  tmux:
    description: A pool of tmux panes, which OpenHands chooses by itself wherever tmux is installed.
    capabilities: {concurrent: true}
    settings: {terminal_type: tmux}
by_design:
  - fixture: cancel-spares-others
    checks: [older-command-spared, newer-command-spared]
    why: An interrupt is for the whole conversation, so it sends Ctrl-C to every pane.
    source: openhands/tools/terminal/impl.py, the docstring of TerminalExecutor.interrupt
known_faults:
  - fixtures:
      [ampersand-exit-cleanup, cancel-early, cancel-process-tree, cancel-running, escape-during-command, long-command,
       no-leak-after-kill, output-after-cancel, output-split-utf8, shell-survives, timeout-stopped-child]
    versions: ==1.58.2
    modes: [default]
    confirmed: By its standalone script
  - fixtures:
      [cancel-detached-child, command-carriage-return, command-verbatim, model-key-hidden, nohup-exit-cleanup,
       rc-file-prompts, timeout-daemon, timeout-setsid-child]
    versions: ==1.58.2
    modes: [default, tmux]
    confirmed: By its standalone script
  - fixtures: [graceful-term, pager, sigkill-cleanup, signal-exit-status]
    versions: ==1.58.2
    modes: [tmux]
    confirmed: By its standalone script
