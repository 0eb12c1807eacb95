format: 1
name: kilo
description: Kilo Code's bash tool, in `kilo acp`, called by a scripted model.
kind: agent
upstream: https://github.com/Kilo-Org/kilocode
package: {registry: npm, name: "@kilocode/cli", version: 7.7.7}
base: node
capabilities:
  shell: bash
  timeout: kill
  grace: 3
  default_timeout: 120
  cancel: true
  concurrent: true
  calls_in_turns: true
  exit_codes: none
  live: screen
  own_process: true
  model_key: true
  mcp_server: true
settings:
  driver: acp
  command: ["{harness}/node_modules/.bin/kilo", acp]
  env:
    OPENAI_API_KEY: "{key}"
    KILO_DISABLE_AUTOUPDATE: "1"
    KILO_DISABLE_MODELS_FETCH: "1"
    # The rest only shortens the start: no catalogue of models, plugins, file index or database on disk.
    KILO_MODELS_PATH: "{home}/.config/kilo/no-models.json"
    KILO_PURE: "1"
    KILO_DISABLE_DEFAULT_PLUGINS: "1"
    KILO_DISABLE_EXTERNAL_SKILLS: "1"
    KILO_DISABLE_FFF: "1"
    KILO_EXPERIMENTAL_DISABLE_FILEWATCHER: "1"
    KILO_DB: ":memory:"
  files:
    .config/kilo/kilo.json:
      model: lab/mock
      snapshot: false
      enabled_providers: [lab]
      provider:
        lab:
          npm: "@ai-sdk/openai-compatible"
          options: {baseURL: "{url}/v1", apiKey: "{env:OPENAI_API_KEY}"}
          models: {mock: {}}
    .config/kilo/no-models.json: {}
    # Without these, it tries to download its plugin kit at every start.
    .config/kilo/node_modules/.keep: ""
    .config/kilo/package-lock.json: {packages: {"": {dependencies: {"@kilocode/plugin": "*"}}}}
  wire: chat
  shell_tool: bash
  units: {bash.timeout: milliseconds}
  warm_up: true
  tool:
    command: command
    timeout: timeout
    milliseconds: true
    no_output: (no output)
    file: 'Full output saved to: (\S+)'
    headings: ['\A\.\.\.output truncated\.\.\.\n\nFull output saved to: \S+\n\n']
    answers:
      - {outcome: refused, pattern: '(?:NotFound: |The user (?:rejected|has specified a rule)).*'}
      # The tool itself failed while the command ran, and the model gets this in place of any output.
      - {outcome: exited, failed: true, pattern: '(?P<output>\w+: ChildProcess\.\w+ \(.*)'}
      - {outcome: unknown, pattern: 'The \w+ tool was called with invalid arguments.*'}
      - outcome: timed-out
        pattern: '(?P<output>.*)\n\n<shell_metadata>\nshell tool terminated command after exceeding timeout \d+ ms[^\n]*\n</shell_metadata>'
      - {outcome: unknown, pattern: '.*\n\n<shell_metadata>\n.+\n</shell_metadata>'}
      - {outcome: exited, pattern: '(?P<output>.*)'}
notes:
  - The lab plays the editor, a scripted model calls the tool, and results are what Kilo Code told that model.
  - The model runs `true` before the first step, because the tool loads slowly on first use.
limits: {memory_mb: 3072, processes: 512}
weight: 4
known_faults:
  - fixtures:
      [ampersand-chatty, ampersand-exit-cleanup, ampersand-returns, cancel-detached-child, cancel-process-tree,
       closed-terminal, editor-opens, model-key-hidden, nohup-exit-cleanup, output-flood, output-split-utf8,
       output-stream-devices, sigkill-cleanup, sigterm-cleanup, timeout-daemon, timeout-detached-pipe,
       timeout-own-group, timeout-setsid-child, timeout-stopped-child, timeout-term-ignored]
    versions: ==7.7.7
    confirmed: By its standalone script
