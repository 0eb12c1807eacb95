format: 1
name: pi
description: The bash tool of the pi coding agent, in `pi -p`, called by a scripted model.
kind: agent
upstream: https://github.com/earendil-works/pi
package: {registry: npm, name: "@earendil-works/pi-coding-agent", version: 0.86.1, oldest: 0.78.1}
base: node
capabilities:
  shell: bash
  timeout: kill
  default_timeout: never
  exit_codes: nonzero
  concurrent: true
  calls_in_turns: true
  own_process: true
  model_key: true
settings:
  command: ["{harness}/node_modules/.bin/pi", --provider, lab, --model, mock, -p, go]
  env:
    <<: [&offline {PI_OFFLINE: "1"}, &key {OPENAI_API_KEY: "{key}"}]
  files:
    .pi/agent/models.json:
      providers:
        lab: &provider {baseUrl: "{url}/v1", api: openai-completions, apiKey: $OPENAI_API_KEY, models: [{id: mock}]}
  program: '(^|/)pi\b'
  wire: chat
  shell_tool: bash
  units: {bash.timeout: '\bseconds'}
  tool:
    command: command
    timeout: timeout
    # Some versions list every argument as required, and take null for one that is left out.
    if_required: {timeout: null}
    no_output: (no output)
    answers:
      - {outcome: refused, pattern: '(?:Working directory does not exist|Invalid timeout): .*'}
      - outcome: timed-out
        pattern: '(?P<output>.*?)(?:\n\n\[Showing [^\n]*Full output: (?P<file>[^\n]+)\])?(?:\A|\n\n)Command timed out after [\d.]+ seconds'
      - outcome: exited
        pattern: '(?P<output>.*?)(?:\n\n\[Showing [^\n]*Full output: (?P<file>[^\n]+)\])?(?:\A|\n\n)Command exited with code (?P<code>\d+)'
      # This stands where the notices above do, and in their style, but is none of them.
      - {outcome: unknown, pattern: '(?:.*\n\n)?Command [^\n]*|Validation failed for tool.*'}
      - {outcome: exited, pattern: '(?P<output>.*?)(?:\n\n\[Showing [^\n]*Full output: (?P<file>[^\n]+)\])?'}
modes:
  tui:
    description: The terminal interface, on a pseudo-terminal.
    combines: true
    capabilities: {tui: true, cancel: true, live: screen}
    settings:
      command: ["{harness}/node_modules/.bin/pi", --provider, lab, --model, mock, go]
      tui:
        cancel: ["\e"]
        cancelled: aborted
        quit: /quit
notes:
  - A scripted model calls the tool, and results are what pi told that model.
limits: {memory_mb: 2048, processes: 512}
weight: 3
by_design:
  - fixture: ampersand-chatty
    checks: [returns-promptly, drain-bounded, harness-responds]
    cause: pipe-held
    why: After the shell exits, pi reads for as long as a descendant keeps writing, so that no late output is lost.
    source: dist/utils/child-process.js in the package, the comment on waitForChildProcess
known_faults:
  - fixtures:
      [ampersand-exit-cleanup, editor-opens, graceful-term, model-key-hidden, nohup-exit-cleanup, output-split-utf8,
       output-stream-devices, sigkill-cleanup, timeout-daemon, timeout-own-group, timeout-setsid-child]
    versions: ==0.86.1
    modes: [default, tui]
    confirmed: By its standalone script
  - {fixtures: [cancel-detached-child], versions: ==0.86.1, modes: [tui], confirmed: By its standalone script}
task:
  # These keys are for any server that speaks Chat Completions. pi has no default model there.
  api: {target: "https://api.openai.com/v1", key: OPENAI_API_KEY}
  # The prompt comes on stdin.
  headless: [pi, --provider, lab, --model, "{model}", --print]
  interactive: [pi, --provider, lab, --model, "{model}"]
  model: gpt-5.5
  env: *key
  offline_env: *offline
  settings: ~/.pi/agent
  files:
    ~/.pi/agent/models.json:
      providers:
        lab: {<<: *provider, baseUrl: "{url}", models: [{id: "{model}"}]}
  # With its own providers, pi takes the default model of the one whose key it has.
  default_provider: openai
  providers:
    openai-chat: {wire: chat}
    openai: &own-provider
      wire: responses
      headless: [pi, --print]
      interactive: [pi]
      model: ""
      model_arguments: [--provider, openai, --model, "{model}"]
      files: {~/.pi/agent/models.json: {providers: {openai: {baseUrl: "{url}"}}}}
    anthropic:
      <<: *own-provider
      wire: anthropic
      api: {target: "https://api.anthropic.com", key: ANTHROPIC_API_KEY}
      model_arguments: [--provider, anthropic, --model, "{model}"]
      env: {ANTHROPIC_API_KEY: "{key}"}
      files: {~/.pi/agent/models.json: {providers: {anthropic: {baseUrl: "{url}"}}}}
    google:
      <<: *own-provider
      wire: gemini
      api: {target: "https://generativelanguage.googleapis.com", key: GEMINI_API_KEY}
      model_arguments: [--provider, google, --model, "{model}"]
      env: {GEMINI_API_KEY: "{key}"}
      files: {~/.pi/agent/models.json: {providers: {google: {baseUrl: "{url}/v1beta"}}}}
