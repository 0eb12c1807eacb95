format: 1
name: hermes
description: Hermes Agent's terminal tool, in `hermes chat --query`, called by a scripted model.
kind: agent
upstream: https://github.com/NousResearch/hermes-agent
package: {registry: pypi, name: hermes-agent, version: 0.19.0}
capabilities:
  shell: bash
  timeout: kill
  default_timeout: 180
  default_timeout_setting: true
  background: true
  stop: true
  cwd: [sticky]
  merged_streams: true
  own_process: true
  model_key: true
  refuses: [ampersand]
settings:
  # By default it ends the session after 90 calls.
  command: ["{harness}/bin/hermes", chat, --yolo, --quiet, --max-turns, "1000", --query, go]
  env: {OPENAI_API_KEY: "{key}"}
  files:
    .hermes/config.yaml:
      model: {provider: custom, default: mock, base_url: "{url}/v1", api_key: "{key}", context_length: 200000}
  wire: chat
  shell_tool: terminal
  units: {terminal.timeout: '\bseconds'}
  tool:
    command: command
    timeout: timeout
    default_timeout_variable: TERMINAL_TIMEOUT
    answers:
      - outcome: timed-out
        fields: {exit_code: "124", output: '(?P<output>.*?)\n?\[Command timed out after [\d.]+s\]'}
      - {outcome: exited, fields: {output: '(?P<output>.*)', exit_code: '(?P<code>-?\d+)', error: ''}}
      - {outcome: refused, fields: {error: '(Foreground (command uses|timeout)|This foreground command) .*'}}
      - {outcome: refused, fields: {status: blocked}}
    start:
      arguments: {background: true}
      answers: [{outcome: still-running, fields: {session_id: '(?P<job>.+)', error: ''}}]
    poll:
      name: process
      arguments: {action: poll, session_id: "{job}"}
      answers:
        - {outcome: still-running, fields: {status: running, output_preview: '(?P<output>.*)'}}
        - {outcome: stopped, fields: {completion_reason: killed, output_preview: '(?P<output>.*)'}}
        - {outcome: exited, fields: {status: exited, exit_code: '(?P<code>-?\d+)', output_preview: '(?P<output>.*)'}}
    stop:
      name: process
      arguments: {action: kill, session_id: "{job}"}
      answers:
        - {outcome: stopped, fields: {status: killed, output: '(?P<output>.*)'}}
        - {outcome: stopped, fields: {status: already_exited, completion_reason: killed, output: '(?P<output>.*)'}}
        - {outcome: exited, fields: {status: already_exited, exit_code: '(?P<code>-?\d+)', output: '(?P<output>.*)'}}
notes:
  - A scripted model calls the tool, and results are what Hermes told that model.
limits: {memory_mb: 2048, processes: 512}
weight: 4
known_faults:
  - fixtures:
      [exit-cleanup, no-leak-after-kill, output-leading-space, path-preserved, sigkill-cleanup, timeout-daemon,
       timeout-own-group, timeout-setsid-child]
    versions: ==0.19.0
    confirmed: By its standalone script
