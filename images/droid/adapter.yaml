format: 1
name: droid
description: The Execute tool of Factory's Droid, in `droid exec` with a custom model, called by a scripted model.
kind: agent
upstream: https://github.com/Factory-AI/factory
package: {registry: npm, name: droid, version: 0.215.0}
base: node
capabilities:
  shell: bash
  timeout: kill
  default_timeout: 60
  merged_streams: true
  own_process: true
  model_key: true
settings:
  command: ["{harness}/node_modules/.bin/droid", exec, --skip-permissions-unsafe, --model, "custom:mock", go]
  files:
    .factory/settings.json:
      customModels:
        - {model: mock, displayName: mock, baseUrl: "{url}/v1", apiKey: "{key}", provider: generic-chat-completion-api}
  wire: chat
  shell_tool: Execute
  units: {Execute.timeout: '\bseconds'}
  tool:
    command: command
    timeout: timeout
    arguments: {summary: "Run command number {id}"}
    no_output: Command completed successfully
    file: 'Full command output saved to: (\S+)'
    answers:
      - outcome: timed-out
        pattern: 'Command timed out after [\d.]+ seconds\.[^\n]*(\n\nPartial output before timeout:\n(?P<output>.*))?'
      - outcome: exited
        pattern: '(Error: Command failed \(exit code: -?\d+\)\n?)?(?P<output>.*?)(\nFull command output saved to: [^\n]*)?\n?\n\[Process exited with code (?P<code>-?\d+)\]'
      - {outcome: exited, pattern: 'Error: Command terminated by signal: (?P<signal>\w+)\n?(?P<output>.*)'}
      - {outcome: refused, pattern: 'Error: Error executing command: .*'}
notes:
  - A scripted model calls the tool, and results are what Droid told that model.
limits: {memory_mb: 3072, processes: 512}
weight: 4
known_faults:
  - fixtures:
      [ampersand-exit-cleanup, nohup-exit-cleanup, output-stream-devices, timeout-daemon, timeout-own-group,
       timeout-setsid-child]
    versions: ==0.215.0
    confirmed: By its standalone script
task:
  api: {target: "https://api.openai.com/v1", key: OPENAI_API_KEY}
  model: gpt-5.5
  # The prompt comes on stdin.
  headless: [droid, exec, --skip-permissions-unsafe, --model, "custom:{model}"]
  interactive: [droid]
  settings: ~/.factory
  files:
    ~/.factory/settings.json:
      customModels: [{model: "{model}", baseUrl: "{url}", apiKey: "{key}", provider: generic-chat-completion-api}]
  shell_tool: {input: {command: "{command}", summary: Run the command}}
