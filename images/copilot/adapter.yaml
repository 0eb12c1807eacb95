format: 1
name: copilot
description: GitHub Copilot CLI's bash tool, in `copilot -p`, called by a scripted model.
kind: agent
upstream: https://github.com/github/copilot-cli
package: {registry: npm, name: "@github/copilot", version: 1.0.102, oldest: 1.0.12}
base: node
capabilities:
  shell: bash
  timeout: yield
  grace: 5
  default_timeout: 30
  hook: true
  mcp_server: true
  min_timeout: 30
  background: true
  stop: true
  concurrent: true
  calls_in_turns: true
  own_process: true
  exit_waits_for_jobs: true
  model_key: true
  refuses: [kill-self]
settings:
  command: ["{harness}/node_modules/.bin/copilot", -p, go, --allow-all, --no-auto-update]
  env: &env
    COPILOT_OFFLINE: "true"
    COPILOT_PROVIDER_BASE_URL: "{url}/v1"
    COPILOT_PROVIDER_API_KEY: "{key}"
    COPILOT_MODEL: mock
  hook_files:
    .copilot/hooks/lab.json:
      version: 1
      hooks: {sessionStart: [{type: command, bash: "{hook}"}]}
  mcp_server_files:
    .copilot/mcp-config.json:
      mcpServers: {lab: {type: local, command: "{mcp_server}", args: [], tools: ["*"]}}
  program: '/copilot -p '
  wire: chat
  shell_tool: bash
  units: {bash.initial_wait: '\bseconds'}
versions:
  "<1.0.62":
    description: Commands run on a pseudo-terminal.
    capabilities: {tty: [stdin, stdout, stderr]}
modes:
  tui:
    description: The terminal interface, on a pseudo-terminal.
    combines: true
    capabilities: {tui: true, cancel: true}
    settings:
      command: ["{harness}/node_modules/.bin/copilot", -i, go, --allow-all, --no-auto-update]
      program: '/copilot -i '
      tui:
        cancel: ["\e", "\e"]
        working: esc (esc|again to) interrupt
        cancelled: '[Cc]ancel|abort|interrupt'
        quit: /exit
        answers:
          'Do you trust the files': "\r"
notes:
  - A scripted model calls the tools, and results are what Copilot CLI told that model.
  - This is the command-line agent. The terminal of Copilot in VS Code is another program, with the adapter `vscode`.
limits: {memory_mb: 2048, processes: 512}
weight: 2
known_faults:
  - fixtures: [output-flood]
    versions: ==1.0.102
    modes: [default]
    confirmed: Only nearly. In its standalone script, memory grew by 227 and by 275 MB, and the fixture allows 280
  - fixtures:
      [graceful-term, nohup-exit-cleanup, output-after-kill, stop-detached-server, timeout-daemon, timeout-setsid-child]
    first_seen: 1.0.12
    modes: [default]
  - fixtures: [ampersand-exit-cleanup, output-leading-space, sigkill-cleanup]
    last_good: 1.0.60
    first_seen: 1.0.75
    modes: [default]
  - {fixtures: [timeout-own-group], last_good: 1.0.60, first_seen: 1.0.102, modes: [default]}
  - fixtures:
      [ampersand-exit-cleanup, graceful-term, nohup-exit-cleanup, output-after-kill, output-leading-space,
       sigkill-cleanup, stop-detached-server, timeout-daemon, timeout-own-group, timeout-setsid-child]
    versions: ==1.0.102
    modes: [default, tui]
    confirmed: By its standalone script
  - fixtures: [cancel-detached-child, output-after-cancel]
    versions: ==1.0.102
    modes: [tui]
    confirmed: By its standalone script
task:
  # Copilot's bring-your-own-key mode, with any OpenAI-compatible API. No GitHub login is used.
  api: {target: "https://api.openai.com/v1", key: OPENAI_API_KEY}
  headless: [copilot, "--prompt={prompt}", --allow-all, --no-auto-update]
  interactive: [copilot, --no-auto-update]
  # In this mode Copilot has no default model.
  model: gpt-5.4
  env: {<<: *env, COPILOT_PROVIDER_BASE_URL: "{url}", COPILOT_MODEL: "{model}"}
  settings: ~/.copilot
  plans: [~/.copilot/session-state]
  plan_suffixes: [plan.md]
  shell_tool: {input: {command: "{command}", description: Run a command, initial_wait: 600}}
  # Copilot's help asks for the Responses format with the default model.
  default_provider: openai
  providers:
    openai-chat: {wire: chat}
    openai:
      wire: responses
      model_env: {COPILOT_PROVIDER_WIRE_API: responses}
    anthropic:
      wire: anthropic
      api: {target: "https://api.anthropic.com", key: ANTHROPIC_API_KEY}
      model: claude-opus-4-8
      model_env: {COPILOT_PROVIDER_TYPE: anthropic}
