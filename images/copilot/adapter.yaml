format: 1
name: copilot
description: GitHub Copilot CLI's bash tool, in `copilot -p`, called by a scripted model.
kind: agent
upstream: https://github.com/github/copilot-cli
package: {registry: npm, name: "@github/copilot", version: 1.0.102}
base: node
capabilities:
  timeout: yield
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
  env:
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
  shell_tool: bash
  units: {bash.initial_wait: '\bseconds'}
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
