format: 1
name: desktop-commander
description: The process tools of Desktop Commander, an MCP server, over its standard streams.
kind: protocol
upstream: https://github.com/wonderwhy-er/DesktopCommanderMCP
package:
  registry: npm
  name: "@wonderwhy-er/desktop-commander"
  version: 0.3.5
  # They report the installation and download a browser.
  install_scripts: false
base: node
capabilities:
  shell: bash
  timeout: yield
  background: true
  stop: true
  concurrent: true
  input: true
  own_process: true
settings:
  driver: mcp
  command: ["{harness}/node_modules/.bin/desktop-commander", --no-onboarding]
  env: {DESKTOP_COMMANDER_DISABLE_TELEMETRY: "1"}
  shell_tool: start_process
  tool:
    command: command
    timeout: timeout_ms
    milliseconds: true
    # The server may add tips and warnings as further parts.
    first_part: true
    no_output: (No output in requested range)
    answers:
      - &misunderstood {outcome: unknown, pattern: 'Error: (Invalid arguments|Unknown tool).*'}
      - &declined {outcome: refused, is_error: true}
      - outcome: still-running
        pattern: 'Process started with PID (?P<job>\d+) \(shell: [^\n]*\)\nInitial output:\n(?P<output>.*)\n(⏳ Process is running\.|🔄 Process \d+ is waiting for input)[^\n]*(\n(\nNote: the blocklist could not check [^\n]*)+)?'
      # Older releases add no line to a command that has ended.
      - outcome: exited
        pattern: 'Process started with PID (?P<job>\d+) \(shell: [^\n]*\)\nInitial output:\n(?P<output>.*?)(\n✅ Process \d+ has finished execution)?(\n(\nNote: the blocklist could not check [^\n]*)+)?'
    # A job is a process that the client hardly waits for.
    start: {arguments: {timeout_ms: 50}}
    poll:
      name: read_process_output
      arguments: {pid: "{job}", timeout_ms: 50}
      answers: &read
        - *misunderstood
        - *declined
        - outcome: exited
          pattern: '\[Reading [^\n]*\](\n\[WARNING: [^\n]*\])?\n\n(?P<output>.*)\n✅ Process completed with (exit code (?P<code>-?\d+)|signal (?P<signal>\w+))( \(runtime: [\d.]+s\))?'
        # Older releases write a death by signal so.
        - outcome: exited
          failed: true
          pattern: '\[Reading [^\n]*\](\n\[WARNING: [^\n]*\])?\n\n(?P<output>.*)\n✅ Process completed with exit code null( \(runtime: [\d.]+s\))?'
        - outcome: still-running
          pattern: '\[Reading [^\n]*\](\n\[WARNING: [^\n]*\])?\n\n(?P<output>.*?)(\n(⏳ Process is running\.|🔄 Process \d+ is waiting for input)[^\n]*)?'
    status: {name: read_process_output, arguments: {pid: "{job}", offset: -1}, answers: *read}
    stop:
      name: force_terminate
      arguments: {pid: "{job}"}
      answers:
        - *misunderstood
        - *declined
        - {outcome: refused, pattern: No active session found.*}
        - {outcome: stopped, pattern: Successfully initiated termination.*}
notes:
  - >-
    `start_process` says that a command has finished, but not how. The lab then calls `read_process_output` for the
    exit code, and keeps both answers.
  - >-
    The server is ended as MCP prescribes: its input is closed, and SIGTERM follows if it still runs after 2 s.
weight: 4
known_faults:
  - fixtures:
      [ampersand-exit-cleanup, controlling-tty, exit-cleanup, kill-own-group, nohup-exit-cleanup, output-stream-devices,
       path-preserved, rc-file-prompts, sigkill-cleanup, sigterm-cleanup, timeout-daemon]
    versions: ==0.3.5
    confirmed: By its standalone script
