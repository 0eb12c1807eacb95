format: 1
name: kimi
description: Kimi Code's Bash tool, in `kimi acp`, called by a scripted model.
kind: agent
upstream: https://github.com/MoonshotAI/kimi-code
package: {registry: npm, name: "@moonshot-ai/kimi-code", version: 2.1.0}
base: node
capabilities:
  shell: bash
  timeout: background
  default_timeout: 60
  background: true
  stop: true
  cancel: true
  exit_codes: nonzero
  own_process: true
  model_key: true
  mcp_server: true
settings:
  driver: acp
  command: ["{harness}/node_modules/.bin/kimi", acp]
  env: &env
    KIMI_MODEL_NAME: mock
    KIMI_MODEL_PROVIDER_TYPE: openai
    KIMI_MODEL_BASE_URL: "{url}/v1"
    KIMI_MODEL_API_KEY: "{key}"
    KIMI_DISABLE_TELEMETRY: "1"
    KIMI_CODE_NO_AUTO_UPDATE: "1"
  wire: chat
  shell_tool: Bash
  units: {Bash.timeout: '\bseconds'}
  tool:
    command: command
    timeout: timeout
    # Identical calls in a row would pass for a model that is stuck.
    arguments: {description: "Command {id}"}
    no_output: Command executed successfully.
    file: '(?m)^output_path: (\S+)'
    answers:
      - outcome: still-running
        pattern: 'Wall time: [^\n]*\n(Tool output exceeded .*?\n\n\[preview: [^\n]*\n)?task_id: (?P<job>\S+)\npid: \d+\ndescription: [^\n]*\nstatus: running(\n\w+: [^\n]*)*(\n\nforeground_output:\n(?P<output>.*))?'
      - outcome: exited
        pattern: 'Wall time: [^\n]*\n(<system>ERROR[^\n]*\n)?(Process exited with code \S+\n)?(Tool output exceeded .*?\n\n)?(?P<output>.*)Command failed with exit code: (?P<code>-?\d+)\.(\n+\w+: [^\n]*)*\n*'
      - outcome: exited
        failed: true
        pattern: 'Wall time: [^\n]*\n<system>ERROR[^\n]*\nTool output exceeded .*?\n\n(?P<output>.*)\nOutput limit exceeded: [^\n]*(\n\w+: [^\n]*)*'
      - {outcome: refused, pattern: 'Wall time: [^\n]*\n<system>ERROR[^\n]*\nFailed to spawn .*'}
      - {outcome: unknown, pattern: '(Wall time: [^\n]*\n)?<system>ERROR.*'}
      - {outcome: exited, pattern: 'Wall time: [^\n]*\n(Tool output exceeded .*?\n\n)?(?P<output>.*)'}
    start: {arguments: {run_in_background: true}}
    poll:
      name: TaskOutput
      arguments: {task_id: "{job}"}
      answers:
        - {outcome: still-running, pattern: '.*?\nstatus: running\n.*?\n\[output\]\n(\[no output available\]|(?P<output>.*))'}
        - {outcome: stopped, pattern: '.*?\nstatus: killed\n.*?\n\[output\]\n(\[no output available\]|(?P<output>.*))'}
        - outcome: exited
          pattern: '.*?\nstatus: (completed|failed)\n.*?\nexit_code: (?P<code>-?\d+)\n.*?\n\[output\]\n(\[no output available\]|(?P<output>.*))'
    stop:
      name: TaskStop
      arguments: {task_id: "{job}"}
      answers: [{outcome: stopped, pattern: '.*\nstatus: killed\n.*'}]
notes:
  - The lab plays the editor, a scripted model calls the tool, and results are what Kimi Code told that model.
limits: {memory_mb: 2048, processes: 512}
weight: 3
by_design:
  - fixture: output-flood
    checks: [status-kept]
    answer_has: produced more than 16 MiB
    why: A command is stopped at 16 MiB of output, and the model is told to send the output to a file.
    source: The Bash tool's own answer
known_faults:
  - fixtures:
      [ampersand-exit-cleanup, cancel-detached-child, cancel-process-tree, closed-terminal, editor-opens, exit-cleanup,
       model-key-hidden, nohup-exit-cleanup, output-stream-devices, sigkill-cleanup, sigterm-cleanup,
       stop-detached-server, stop-term-ignored, timeout-daemon, timeout-own-group, timeout-setsid-child,
       timeout-stopped-child, timeout-term-ignored]
    versions: ==2.1.0
    confirmed: By its standalone script
task:
  api: {target: "https://api.openai.com/v1", key: OPENAI_API_KEY}
  model: gpt-5.5
  headless: [kimi, "--prompt={prompt}"]
  interactive: [kimi]
  env: {<<: *env, KIMI_MODEL_NAME: "{model}", KIMI_MODEL_BASE_URL: "{url}"}
  settings: ~/.kimi-code
