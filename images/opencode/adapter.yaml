format: 1
name: opencode
description: opencode's bash tool, in `opencode run`, called by a scripted model.
kind: agent
upstream: https://github.com/anomalyco/opencode
package: {registry: npm, name: opencode-ai, version: 1.19.5, oldest: 1.1.11}
base: node
capabilities:
  shell: bash
  timeout: kill
  grace: 3
  default_timeout: 120
  default_timeout_setting: true
  mcp_server: true
  exit_codes: none
  concurrent: true
  calls_in_turns: true
  own_process: true
  model_key: true
settings:
  command: ["{harness}/node_modules/.bin/opencode", run, --title, lab, --model, lab/mock, go]
  env:
    OPENAI_API_KEY: "{key}"
    OPENCODE_DISABLE_AUTOUPDATE: "1"
    OPENCODE_DISABLE_MODELS_FETCH: "1"
    # The rest only shortens the start: no catalogue of models, plugins, file index or database on disk.
    OPENCODE_MODELS_PATH: "{home}/.config/opencode/no-models.json"
    OPENCODE_PURE: "1"
    OPENCODE_DISABLE_DEFAULT_PLUGINS: "1"
    OPENCODE_DISABLE_EXTERNAL_SKILLS: "1"
    OPENCODE_DISABLE_FFF: "1"
    OPENCODE_EXPERIMENTAL_DISABLE_FILEWATCHER: "1"
    OPENCODE_DB: ":memory:"
  files:
    .config/opencode/opencode.json:
      permission: allow
      snapshot: false
      enabled_providers: [lab]
      provider:
        lab:
          npm: "@ai-sdk/openai-compatible"
          options: {baseURL: "{url}/v1", apiKey: "{env:OPENAI_API_KEY}"}
          models: {mock: {}}
    .config/opencode/no-models.json: {}
    # Without these, it tries to download its plugin kit at every start.
    .config/opencode/node_modules/.keep: ""
    .config/opencode/package-lock.json: {packages: {"": {dependencies: {"@opencode-ai/plugin": "*"}}}}
  mcp_server_files:
    .config/opencode/opencode.json:
      mcp: {lab: {type: local, command: ["{mcp_server}"]}}
  program: opencode
  wire: chat
  shell_tool: bash
  units: {bash.timeout: milliseconds}
  tool:
    command: command
    timeout: timeout
    milliseconds: true
    default_timeout_variable: OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS
    if_required: {description: Run the command}
    no_output: (no output)
    answers:
      - {outcome: refused, pattern: '(?:NotFound: |The user (?:rejected|has specified a rule)).*'}
      # The tool itself failed while the command ran, and the model gets this in place of any output.
      - {outcome: exited, failed: true, pattern: '(?P<output>\w+: ChildProcess\.\w+ \(.*)'}
      - {outcome: unknown, pattern: '(?:The \w+ tool was called with invalid arguments|Tool execution aborted).*'}
      - outcome: timed-out
        pattern: '(?:\.\.\.output truncated\.\.\.\n\nFull output saved to: (?P<file>[^\n]+)\n\n)?(?P<output>.*?)\n\n<(?P<tag>\w+_metadata)>\n\w+ tool terminated command after exceeding timeout \d+ ms.*\n</(?P=tag)>'
      - {outcome: unknown, pattern: '.*\n\n<(?P<tag>\w+_metadata)>\n.+\n</(?P=tag)>'}
      - {outcome: exited, pattern: '(?:\.\.\.output truncated\.\.\.\n\nFull output saved to: (?P<file>[^\n]+)\n\n)?(?P<output>.*)'}
  warm_up: true
  # With nobody to ask for a permission, it rejects the call and ends without a word to the model.
  ends_on_refusal: '(?:permission requested: .*\n.*\n)?Error: The user rejected permission .*\Z'
modes:
  tui:
    description: The terminal interface, on a pseudo-terminal.
    combines: true
    capabilities: {tui: true, cancel: true, live: screen}
    settings:
      command: ["{harness}/node_modules/.bin/opencode", --model, lab/mock, --prompt, go]
      tui:
        cancel: ["\e", "\e"]
        working: esc (again to )?interrupt
        cancelled: aborted|interrupted
        quit: /exit
notes:
  - A scripted model calls the tool, and results are what opencode told that model, which is never an exit code.
  - The model runs `true` before the first step, because the tool loads slowly on first use.
limits: {memory_mb: 3072, processes: 512}
weight: 4
known_faults:
  - fixtures: [output-tail-kept]
    versions: ==1.19.5
    modes: [default]
    confirmed: In one of two runs of its standalone script, with a printer that writes 64 KB at once in place of `yes`
  - {cause: pipe-held, report: anomalyco/opencode#20902}
  - {fixtures: [ampersand-chatty], report: anomalyco/opencode#42524}
  - fixtures:
      [ampersand-exit-cleanup, closed-terminal, model-key-hidden, nohup-exit-cleanup, output-split-utf8,
       output-stream-devices, sigkill-cleanup, sigterm-cleanup, timeout-daemon, timeout-own-group, timeout-setsid-child,
       timeout-stopped-child, timeout-term-ignored]
    first_seen: 1.1.11
    modes: [default]
  - {fixtures: [editor-opens], last_good: 1.1.11, first_seen: 1.2.15, modes: [default]}
  - fixtures: [ampersand-chatty, ampersand-returns, timeout-detached-pipe]
    last_good: 1.2.15
    first_seen: 1.17.18
    modes: [default]
  - {fixtures: [signal-exit-status], last_good: 1.17.18, first_seen: 1.19.5, modes: [default]}
  - fixtures:
      [ampersand-chatty, ampersand-exit-cleanup, ampersand-returns, editor-opens, model-key-hidden, nohup-exit-cleanup,
       output-flood, output-split-utf8, output-stream-devices, sigkill-cleanup, signal-exit-status, timeout-daemon,
       timeout-detached-pipe, timeout-own-group, timeout-setsid-child, timeout-stopped-child, timeout-term-ignored]
    versions: ==1.19.5
    modes: [default, tui]
    confirmed: By its standalone script
  - fixtures: [cancel-detached-child, cancel-process-tree, live-beyond-cap, output-tail-kept]
    versions: ==1.19.5
    modes: [tui]
    confirmed: By its standalone script
  - fixtures: [closed-terminal, sigterm-cleanup]
    versions: ==1.19.5
    modes: [default]
    confirmed: By its standalone script
issue_form:
  - {heading: Description, holds: [expected, actual, summary]}
  - {heading: Plugins, text: None.}
  - {heading: OpenCode version, holds: [version, last-good]}
  - {heading: Steps to reproduce, holds: [steps, script, evidence]}
  - {heading: Operating System, holds: [platform]}
  - {heading: Terminal, text: "None: a program drives it."}
task:
  # These keys are for any server that speaks Chat Completions. opencode has no default model there.
  api: {target: "https://api.openai.com/v1", key: OPENAI_API_KEY}
  # The prompt comes on stdin.
  headless: [opencode, run]
  interactive: [opencode]
  model: gpt-5.5
  env:
    <<: &no-update {OPENCODE_DISABLE_AUTOUPDATE: "true"}
    OPENAI_API_KEY: "{key}"
    OPENCODE_CONFIG_CONTENT: >-
      {"permission": "allow", "model": "lab/{model}", "provider": {"lab": {"npm": "@ai-sdk/openai-compatible",
      "options": {"baseURL": "{url}", "apiKey": "{env:OPENAI_API_KEY}"}, "models": {"{model}": {}}}}}
  offline_env:
    OPENCODE_DISABLE_MODELS_FETCH: "true"
    OPENCODE_DISABLE_DEFAULT_PLUGINS: "true"
  settings: ~/.config/opencode
  plans: [.opencode/plans, ~/.local/share/opencode/plans]
  shell_tool: {input: {command: "{command}", description: Run a command}}
  # With its own providers, opencode chooses the model. One that the task names is declared, in case it is too new.
  default_provider: openai
  providers:
    openai-chat: {wire: chat}
    openai:
      wire: responses
      model: ""
      model_arguments: ["--model=openai/{model}"]
      env:
        <<: *no-update
        OPENAI_API_KEY: "{key}"
        OPENCODE_CONFIG_CONTENT: >-
          {"permission": "allow", "enabled_providers": ["openai"],
          "provider": {"openai": {"options": {"baseURL": "{url}"}}}}
      model_env:
        OPENCODE_CONFIG_CONTENT: >-
          {"permission": "allow", "enabled_providers": ["openai"],
          "provider": {"openai": {"options": {"baseURL": "{url}"}, "models": {"{model}": {}}}}}
    anthropic:
      wire: anthropic
      api: {target: "https://api.anthropic.com", key: ANTHROPIC_API_KEY}
      model: ""
      model_arguments: ["--model=anthropic/{model}"]
      env:
        <<: *no-update
        ANTHROPIC_API_KEY: "{key}"
        OPENCODE_CONFIG_CONTENT: >-
          {"permission": "allow", "enabled_providers": ["anthropic"],
          "provider": {"anthropic": {"options": {"baseURL": "{url}/v1"}}}}
      model_env:
        OPENCODE_CONFIG_CONTENT: >-
          {"permission": "allow", "enabled_providers": ["anthropic"],
          "provider": {"anthropic": {"options": {"baseURL": "{url}/v1"}, "models": {"{model}": {}}}}}
    google:
      wire: gemini
      api: {target: "https://generativelanguage.googleapis.com", key: GEMINI_API_KEY}
      model: ""
      model_arguments: ["--model=google/{model}"]
      env:
        <<: *no-update
        GOOGLE_GENERATIVE_AI_API_KEY: "{key}"
        OPENCODE_CONFIG_CONTENT: >-
          {"permission": "allow", "enabled_providers": ["google"],
          "provider": {"google": {"options": {"baseURL": "{url}/v1beta"}}}}
      model_env:
        OPENCODE_CONFIG_CONTENT: >-
          {"permission": "allow", "enabled_providers": ["google"],
          "provider": {"google": {"options": {"baseURL": "{url}/v1beta"}, "models": {"{model}": {}}}}}
