format: 1
name: cline
description: The Cline CLI's run_commands tool, in `cline --yolo`, called by a scripted model.
kind: agent
upstream: https://github.com/cline/cline
package: {registry: npm, name: cline, version: 3.0.76}
base: node
capabilities:
  shell: bash
  timeout: kill
  # The only timeout that it has.
  min_timeout: 30
  default_timeout: 30
  exit_codes: nonzero
  own_process: true
  model_key: true
settings:
  command: ["{harness}/node_modules/.bin/cline", --yolo, go on]
  env: {CLINE_NO_AUTO_UPDATE: "1"}
  files:
    .cline/data/settings/providers.json:
      version: 1
      lastUsedProvider: openai-compatible
      providers:
        openai-compatible:
          settings: {provider: openai-compatible, apiKey: "{key}", model: mock, baseUrl: "{url}/v1"}
          updatedAt: "2026-01-01T00:00:00.000Z"
          tokenSource: manual
  program: '/\.?cline --yolo'
  wire: chat
  shell_tool: run_commands
  tool:
    arguments: {commands: ["{command}"]}
    # Cline ends the session at the fifth identical call in a row, and has no setting for that.
    vary_repeats: true
    headings: ['\n\[stderr\]\n']
    # The answer is JSON, with an entry for each command.
    answers:
      - {outcome: exited, fields: {0.success: "true", 0.result: '(?P<output>.*)'}}
      - outcome: exited
        failed: true
        fields:
          0.error: 'Command (exited with code (?P<code>\d+)|terminated by signal (?P<signal>SIG\w+))'
          0.result: '(\[Command (exited with code|terminated by signal) \w+\]\n?)?(?P<output>.*)'
      - outcome: timed-out
        failed: true
        fields: {0.error: 'Command failed: Command timed out after \d+ms', 0.result: '(?P<output>.*)'}
      - {outcome: refused, fields: {0.error: 'Command failed: Failed to execute command.*'}}
  # With `--yolo`, Cline goes on asking the model until that calls this tool.
  final_call: {name: submit_and_exit, arguments: {summary: The work is done., verified: true}}
notes:
  - A scripted model calls the tool, and results are what Cline told that model.
  - Every second repeat of a command starts with a space, because Cline takes identical calls for a model that is stuck.
limits: {memory_mb: 3072, processes: 512}
weight: 3
known_faults:
  - fixtures:
      [ampersand-exit-cleanup, closed-terminal, editor-opens, graceful-term, nohup-exit-cleanup, output-after-kill,
       output-stream-devices, sigkill-cleanup, timeout-daemon, timeout-own-group, timeout-setsid-child]
    versions: ==3.0.76
    confirmed: By its standalone script
