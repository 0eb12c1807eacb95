format: 1
name: continue
description: The Bash tool of Continue's CLI, in `cn -p`, called by a scripted model.
kind: agent
upstream: https://github.com/continuedev/continue
package: {registry: npm, name: "@continuedev/cli", version: 1.5.47}
base: node
capabilities:
  shell: bash
  timeout: inactivity
  exit_codes: nonzero
  concurrent: true
  calls_in_turns: true
  own_process: true
  model_key: true
  refuses: [exec]
settings:
  command: ["{harness}/node_modules/.bin/cn", --config, "{home}/.continue/config.yaml", --auto, -p, go]
  files:
    .continue/config.yaml:
      name: lab
      version: 1.0.0
      schema: v1
      models: [{name: mock, provider: openai, model: mock, apiBase: "{url}/v1", apiKey: "{key}"}]
  # Its policy blocks commands such as `exec` and `eval` even with --auto. It then ends, and only its session says why.
  ends_on_refusal: Command blocked by security policy
  refusal_files: .continue/sessions/*.json
  wire: chat
  shell_tool: Bash
  units: {Bash.timeout: '\bseconds'}
  tool:
    command: command
    timeout: timeout
    headings: ['\nStderr: ']
    answers:
      - {outcome: timed-out, pattern: '(?P<output>.*)\n\n\[Command timed out after [\d.]+ seconds of no output\]'}
      - outcome: exited
        failed: true
        pattern: 'Error executing tool Bash: Error \(exit code (?:(?P<code>\d+)|null)\): (?P<output>.*)'
      - {outcome: unknown, pattern: 'Error executing tool .*'}
      - {outcome: exited, pattern: '(?P<output>.*)'}
notes:
  - A scripted model calls the tool, and results are what Continue told that model.
limits: {memory_mb: 2048, processes: 512}
weight: 3
known_faults:
  - fixtures:
      [ampersand-chatty, ampersand-exit-cleanup, ampersand-returns, controlling-tty, editor-opens, errexit-stops,
       exit-status, graceful-term, kill-own-group, no-descriptor-leak, no-leak-after-kill, nohup-exit-cleanup,
       output-before-exit, output-flood, output-split-utf8, output-stream-devices, parallel-failure, path-preserved,
       rc-file-prints, rc-file-prompts, sigkill-cleanup, signal-exit-status, sigterm-cleanup, stdin-eof,
       timeout-changing-tree, timeout-daemon, timeout-own-group, timeout-process-tree, timeout-setsid-child,
       timeout-stopped-child, timeout-term-ignored]
    versions: ==1.5.47
    confirmed: By its standalone script
task:
  api: {target: "https://api.openai.com/v1", key: OPENAI_API_KEY}
  model: gpt-5.5
  # The prompt comes on stdin.
  headless: [cn, --auto, -p]
  interactive: [cn]
  settings: ~/.continue
  files:
    ~/.continue/config.yaml:
      name: lab
      version: 1.0.0
      schema: v1
      models: [{name: lab, provider: openai, model: "{model}", apiBase: "{url}", apiKey: "{key}"}]
