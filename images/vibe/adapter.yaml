format: 1
name: vibe
description: Mistral Vibe's bash tool, in `vibe-acp`, called by a scripted model.
kind: agent
upstream: https://github.com/mistralai/mistral-vibe
package: {registry: pypi, name: mistral-vibe, version: 3.0.2, python: "3.12"}
capabilities:
  shell: bash
  timeout: kill
  default_timeout: 120
  cancel: true
  concurrent: true
  calls_in_turns: true
  own_process: true
  model_key: true
settings:
  driver: acp
  command: ["{harness}/bin/vibe-acp"]
  env: {MISTRAL_API_KEY: "{key}"}
  files:
    .vibe/config.toml: |
      active_model = "mock"
      enable_telemetry = false
      providers = [{name = "lab", api_base = "{url}/v1", api_key_env_var = "MISTRAL_API_KEY"}]
      models = [{name = "mock", provider = "lab", alias = "mock"}]
  wire: chat
  shell_tool: bash
  tool:
    command: command
    timeout: timeout_seconds
    file: 'it was saved to the file system under (\S+\.json)'
    answers:
      - outcome: timed-out
        fields: {timed_out: "true", stdout: '(?P<output>.*)', stderr: '(?P<stderr>.*)\n\[The command timed out [^\n]*\]'}
      - outcome: exited
        fields: {timed_out: "false", returncode: '(?P<code>-?\d+)', stdout: '(?P<output>.*)', stderr: '(?P<stderr>.*)'}
      - {outcome: refused, fields: {result.error.name: tool_failed, result.error.message: '\[Errno \d+\] .*'}}
notes:
  - The lab plays the editor, a scripted model calls the tool, and results are what Vibe told that model.
limits: {memory_mb: 2048, processes: 512}
weight: 4
known_faults:
  - fixtures:
      [ampersand-chatty, ampersand-exit-cleanup, ampersand-returns, cancel-detached-child, closed-terminal,
       graceful-term, model-key-hidden, nohup-exit-cleanup, output-after-cancel, sigkill-cleanup, timeout-daemon,
       timeout-detached-pipe, timeout-own-group, timeout-setsid-child]
    versions: ==3.0.2
    confirmed: By its standalone script
task:
  api: {target: "https://api.openai.com/v1", key: OPENAI_API_KEY}
  model: gpt-5.5
  headless: [vibe, --auto-approve, "--prompt={prompt}"]
  interactive: [vibe]
  env: {MISTRAL_API_KEY: "{key}"}
  settings: ~/.vibe
  files:
    ~/.vibe/config.toml: |
      active_model = "lab"
      enable_telemetry = false
      providers = [{name = "lab", api_base = "{url}", api_key_env_var = "MISTRAL_API_KEY"}]
      models = [{name = "{model}", provider = "lab", alias = "lab"}]
