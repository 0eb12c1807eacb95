format: 1
name: gemini
description: Gemini CLI's run_shell_command tool, in `gemini -p`, called by a scripted model.
kind: agent
upstream: https://github.com/google-gemini/gemini-cli
package: {registry: npm, name: "@google/gemini-cli", version: 0.72.0, oldest: 0.22.4}
base: node
capabilities:
  shell: bash
  timeout: inactivity
  default_timeout: 300
  default_timeout_setting: true
  hook: true
  mcp_server: true
  # Its one timeout covers every command of a run, so a shorter one would end slow starters too.
  min_timeout: 4
  background: true
  exit_codes: nonzero
  concurrent: true
  calls_in_turns: true
  own_process: true
  model_key: true
settings:
  command: ["{harness}/node_modules/.bin/gemini", --model=gemini-2.5-flash, --yolo, -p, go]
  env: &env
    GEMINI_API_KEY: "{key}"
    GOOGLE_GEMINI_BASE_URL: "{url}"
    GEMINI_CLI_TRUST_WORKSPACE: "true"
    GEMINI_CLI_NO_RELAUNCH: "true"
  files:
    .gemini/settings.json:
      <<: &login
        security: {auth: {selectedType: gemini-api-key}}
        privacy: {usageStatisticsEnabled: false}
      # The lab repeats one command fifty times, which would pass for a model that is stuck.
      model: {disableLoopDetection: true}
  hook_files:
    .gemini/settings.json:
      hooks: {SessionStart: [{hooks: [{type: command, command: "{hook}"}]}]}
  mcp_server_files:
    .gemini/settings.json:
      mcpServers: {lab: {command: "{mcp_server}", args: []}}
  program: gemini
  wire: gemini
  shell_tool: run_shell_command
versions:
  "<0.44":
    description: Commands run on a pseudo-terminal.
    capabilities: {tty: [stdin, stdout, stderr]}
  "<0.37":
    description: There is no tool that reads a job.
    capabilities: {background: false}
  "<0.27":
    description: Every answer has an exit code, and the shell parser loads after the start.
    capabilities: {exit_codes: all}
    settings: {parser_loads_late: true}
    notes: ["The model runs `true` before the first step, until the shell parser has loaded."]
modes:
  tui:
    description: The terminal interface, on a pseudo-terminal.
    combines: true
    capabilities: {tui: true, cancel: true, live: screen, tty: [stdin, stdout, stderr]}
    settings:
      command: ["{harness}/node_modules/.bin/gemini", --model=gemini-2.5-flash, --yolo, -i, go]
      tui:
        cancel: ["\e"]
        cancelled: '[Cc]ancelled'
        quit: /quit
notes:
  - A scripted model calls the tools, and results are what Gemini CLI told that model. Its optional sandbox is off.
  - >-
    The timeout is the setting `tools.shell.inactivityTimeout`, read at the start. `GEMINI_CLI_NO_RELAUNCH` is set, so
    the CLI runs as one process.
limits: {memory_mb: 3072, processes: 512}
weight: 4
by_design:
  - fixture: model-key-hidden
    checks: [key-hidden]
    versions: ">=0.72"
    why: Secrets are taken out of a command's environment only with `security.environmentVariableRedaction.enabled`.
    source: bundle/docs/reference/configuration.md in the package
known_faults:
  - fixtures: [hook-leaves-process, nohup-exit-cleanup, output-invalid-utf8, timeout-daemon]
    first_seen: 0.22.4
    modes: [default]
  - fixtures:
      [ampersand-chatty, ampersand-exit-cleanup, ampersand-returns, exit-cleanup, output-leading-space,
       output-stream-devices, sigkill-cleanup, timeout-stopped-child, timeout-term-ignored]
    last_good: 0.38.2
    first_seen: 0.72.0
    modes: [default]
  - fixtures:
      [ampersand-chatty, ampersand-exit-cleanup, ampersand-returns, exit-cleanup, hook-leaves-process,
       output-invalid-utf8, output-leading-space, output-stream-devices, sigkill-cleanup, timeout-term-ignored]
    versions: ==0.72.0
    modes: [default]
    confirmed: By its standalone script
  - fixtures: [graceful-term, output-after-cancel, output-tail-kept, output-whole, stdin-eof]
    versions: ==0.72.0
    modes: [tui]
    confirmed: By its standalone script
  - fixtures: [nohup-exit-cleanup, output-flood, timeout-daemon, timeout-stopped-child]
    versions: ==0.72.0
    modes: [default, tui]
    confirmed: By its standalone script
issue_form:
  - {heading: "What happened?", holds: [steps, actual, summary, script]}
  - {heading: "What did you expect to happen?", holds: [expected]}
  - {heading: Client information, holds: [version, last-good, platform]}
  - {heading: Login information, text: "An API key: a dummy one, for a mock model on loopback."}
  - {heading: "Anything else we need to know?", holds: [evidence]}
task:
  api: {target: "https://generativelanguage.googleapis.com", key: GEMINI_API_KEY}
  headless: [gemini, --yolo, "--prompt={prompt}"]
  interactive: [gemini]
  # With no model named, Gemini first asks a router model, which a script doesn't play.
  scripted_model: gemini-2.5-flash
  model_arguments: ["--model={model}"]
  env: *env
  settings: ~/.gemini
  files:
    ~/.gemini/settings.json: {<<: *login, general: {enableAutoUpdate: false}}
  plans: [~/.gemini/tmp]
  volatile: ['PGID: \d+']
