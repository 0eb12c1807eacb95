format: 1
name: vscode
description: The terminal tool of VS Code's agent mode, `run_in_terminal`, in code-server with a headless browser.
kind: agent
upstream: https://github.com/microsoft/vscode
package: {registry: conda-forge, name: code-server, version: 4.114.0}
capabilities:
  shell: bash
  timeout: background
  default_timeout: never
  background: true
  stop: true
  cancel: true
  cwd: [sticky]
  tty: [stdin, stdout, stderr]
  # The user can type into the terminal, so a command may wait for input.
  input: true
  exit_codes: nonzero
  own_process: true
helpers:
  - '^/opt/harness/bin/node '
  - '^/usr/lib/chromium/|^/proc/self/exe --type='
  # The editor watches each terminal's children with `ps`, and with a script that sleeps between two samples.
  - '^(/bin/sh -c )?\S*/ps -ax -o pid=,ppid=,pcpu=,pmem=,command=$|^(/bin/sh -c )?(/usr/bin/)?which ps$'
  - '/vs/base/node/cpuUsage\.sh'
  - '^sleep 1$'
  # A terminal's shell, with the editor's shell integration.
  - '^\S+/bash --init-file \S+/shellIntegration-bash\.sh$'
  - '^\S+/zsh -i$'
  - '^\S+/fish --init-command source \S+/shellIntegration\.fish"?$'
versions:
  "<4.110":
    description: A timeout only ends the wait, and the command keeps its terminal.
    capabilities: {timeout: yield}
    notes: ["At a timeout this version returns the output so far with no notice, which reads as a normal end."]
notes:
  - >-
    The editor and its terminal tools are real. A small extension stands in for the Copilot extension and its model,
    and results are the text that the tools return to it. Every tool call is approved without a question.
  - The lab runs `true` before the first step to open the terminal, unless a profile brings home files.
  - The version is code-server's. Its 4.N holds VS Code 1.N.
  - An exit closes the browser and sends SIGTERM to code-server. Signals go to code-server, not to a desktop window.
  - The editor runs `sleep 1` itself, so a command's own `sleep 1` isn't listed as left behind.
limits: {memory_mb: 4096, processes: 1024}
weight: 8
known_faults:
  - fixtures:
      [ampersand-then-line, cancel-detached-child, command-carriage-return, command-verbatim, errexit-stops,
       exit-status, graceful-term, nohup-exit-cleanup, output-after-cancel, output-flood, output-like-command,
       output-whole, path-preserved, rc-file-prompts, signal-exit-status, stop-detached-server, timeout-daemon,
       timeout-setsid-child]
    versions: ==4.114.0
    confirmed: By its standalone script
