format: 1
name: goose
description: The shell tool of Goose's developer extension, in `goose acp`, called by a scripted model.
kind: agent
upstream: https://github.com/aaif-goose/goose
package: {registry: npm, name: "@aaif/goose-acp", version: 1.50.0}
base: node
capabilities:
  shell: bash
  timeout: kill
  cancel: true
  exit_codes: nonzero
  own_process: true
  model_key: true
  mcp_server: true
settings:
  driver: acp
  command: ["{harness}/node_modules/.bin/goose", acp, --with-builtin, developer]
  env:
    GOOSE_PROVIDER: openai
    GOOSE_MODEL: mock
    GOOSE_DISABLE_KEYRING: "1"
    OPENAI_HOST: "{url}"
    OPENAI_API_KEY: "{key}"
  wire: chat
  shell_tool: shell
  tool:
    command: command
    timeout: timeout_secs
    no_output: (no output)
    # It also names a file for each stream. This one has both.
    file: 'Full output saved to (\S+/output-\d+)'
    answers:
      - {outcome: refused, pattern: 'Failed to spawn shell command: [^\n]*'}
      # Notices may follow: that the output was cut, or that a process still held its pipes.
      - outcome: timed-out
        pattern: '(?P<output>.*)\n\nCommand timed out after \d+ seconds(\s+(\[Output exceeded|Output may be incomplete) [^\n]*)*'
      - outcome: exited
        pattern: '(?P<output>.*)\n\nCommand exited with code (?P<code>-?\d+)(\s+(\[Output exceeded|Output may be incomplete) [^\n]*)*'
      - {outcome: exited, pattern: '(?P<output>.*)'}
notes:
  - The lab plays the editor, a scripted model calls the tool, and results are what Goose told that model.
limits: {memory_mb: 2048, processes: 512}
weight: 2
known_faults:
  - fixtures:
      [ampersand-exit-cleanup, cancel-detached-child, cancel-process-tree, cancel-running, controlling-tty,
       escape-during-command, exit-during-command, graceful-term, kill-own-group, model-key-hidden, nohup-exit-cleanup,
       output-after-cancel, output-flood, sigkill-cleanup, signal-exit-status, sigterm-cleanup, timeout-changing-tree,
       timeout-daemon, timeout-own-group, timeout-process-tree, timeout-setsid-child, timeout-stopped-child,
       timeout-term-ignored]
    versions: ==1.50.0
    confirmed: By its standalone script
task:
  api: {target: "https://api.openai.com/v1", key: OPENAI_API_KEY}
  model: gpt-5.5
  # The prompt comes on stdin.
  headless: [goose, run, --with-builtin, developer, --instructions, "-"]
  interactive: [goose, session, --with-builtin, developer]
  env:
    GOOSE_PROVIDER: openai
    GOOSE_MODEL: "{model}"
    GOOSE_DISABLE_KEYRING: "1"
    OPENAI_BASE_URL: "{url}"
    OPENAI_API_KEY: "{key}"
  settings: ~/.config/goose
