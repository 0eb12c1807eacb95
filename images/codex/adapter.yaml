format: 1
name: codex
description: The shell tool that `codex exec` gives its model, called by a scripted model.
kind: agent
upstream: https://github.com/openai/codex
package: {registry: npm, name: "@openai/codex", version: 0.177.3, oldest: 0.42.0}
base: node
capabilities:
  shell: bash
  timeout: yield
  default_timeout: 10
  mcp_server: true
  background: true
  stop: true
  explicit_env: true
  pty_on_request: true
  concurrent: true
  calls_in_turns: true
  own_process: true
  model_key: true
settings:
  command: ["{harness}/node_modules/.bin/codex", exec, --skip-git-repo-check, go]
  env: &env {OPENAI_API_KEY: "{key}"}
  files:
    .codex/config.toml: |
      model = "mock"
      model_provider = "lab"
      # Without a network, sending analytics delays the end by seconds.
      analytics.enabled = false
      [model_providers.lab]
      name = "lab"
      base_url = "{url}/v1"
      wire_api = "responses"
      env_key = "OPENAI_API_KEY"
      [projects."{workdir}"]
      trust_level = "trusted"
  mcp_server_files:
    .codex/config.toml: |
      [mcp_servers.lab]
      command = "{mcp_server}"
  program: '^\S*codex\S* exec '
  wire: responses
  shell_tool: exec_command
  units: {exec_command.yield_time_ms: '\bms\b|milliseconds'}
versions:
  "<0.96":
    description: The `shell` tool, which takes an argument list and kills at its timeout.
    capabilities: {timeout: kill, background: false, stop: false, pty_on_request: false}
    settings:
      shell_tool: shell
      units: {shell.timeout_ms: milliseconds}
    notes: ["Commands run as `bash -lc COMMAND`, the form that Codex's models use with this tool."]
modes:
  tui:
    description: The terminal interface, on a pseudo-terminal.
    combines: true
    capabilities: {tui: true, cancel: true}
    settings:
      command: ["{harness}/node_modules/.bin/codex", --ask-for-approval=never, go]
      program: '^\S*codex\S* --ask-for-approval'
      tui:
        cancel: ["\e"]
        cancelled: aborted
        quit: /quit
  sandbox:
    description: Codex's own sandbox is on (`workspace-write`). It starts in a container only in old versions.
    combines: true
    capabilities: {refuses: [listen]}
notes:
  - >-
    A scripted model calls the tools, and results are what Codex told that model. Codex's own sandbox is off
    (`danger-full-access`), except in the mode `sandbox`. With it on, cleanup may differ.
# The terminal interface starts a daemon, which runs the commands and stays when the user quits.
helpers: ['/codex app-server ']
limits: {memory_mb: 2048, processes: 512}
weight: 2
by_design:
  - fixture: model-key-hidden
    checks: [key-hidden]
    versions: ">=0.177"
    why: Commands inherit every variable, unless `shell_environment_policy.ignore_default_excludes` is set to false.
    source: openai/codex, the documentation of ShellEnvironmentPolicy
  - fixture: path-preserved
    checks: [tool-found]
    versions: ">=0.177"
    why: Commands get a login shell, whose profile may replace `PATH`, unless `allow_login_shell` is set to false.
    source: openai/codex, the documentation of `allow_login_shell` in config.toml
  - &escape
    fixture: escape-during-command
    checks: [port-closed, server-gone]
    versions: ">=0.177"
    modes: [tui]
    why: Escape ends the model's turn. A command goes on as a background terminal, until the user types `/stop`.
    source: openai/codex, pull request 14602, "Preserve background terminals on interrupt"
  - {<<: *escape, fixture: cancel-running, checks: [command-gone, gone-when-reported, rest-never-ran]}
  - {<<: *escape, fixture: cancel-process-tree, checks: [stubborn-tree-killed]}
  - {<<: *escape, fixture: cancel-detached-child, checks: [escapee-gone]}
  - {<<: *escape, fixture: no-leak-after-kill, checks: [descriptors-after-cancels]}
  - &leaving
    fixture: exit-cleanup
    checks: [port-closed, server-gone, gone-at-the-exit, stubborn-job-killed]
    versions: ">=0.177"
    modes: [tui]
    why: The interface is a client of a daemon, which keeps a session's work running when the client goes away.
    source: >-
      openai/codex, codex-rs/tui/src/app/exit_summary.rs ("Any running work continues"), and the app server's
      documentation of `thread/unsubscribe`
  - {<<: *leaving, fixture: exit-during-command, checks: [command-gone], cause: no-exit-cleanup}
  - {<<: *leaving, fixture: mcp-server-exit-cleanup, checks: [server-gone]}
  - {<<: *leaving, fixture: closed-terminal, checks: [port-closed, server-gone]}
  - {<<: *leaving, fixture: sigterm-cleanup, checks: [port-closed, server-gone]}
  - {<<: *leaving, fixture: sigkill-cleanup, checks: [port-closed, server-gone]}
issue_form:
  - {heading: "What version of Codex CLI is running?", holds: [version, last-good]}
  - {heading: "What subscription do you have?", text: None is needed.}
  - {heading: "Which model were you using?", text: "None: a mock stands in where one is needed."}
  - {heading: "What platform is your computer?", holds: [platform]}
  - {heading: "What terminal emulator and version are you using (if applicable)?", text: "None: a program drives it."}
  - {heading: Codex doctor report, text: Not available.}
  - {heading: "What issue are you seeing?", holds: [actual, summary]}
  - {heading: "What steps can reproduce the bug?", holds: [steps, script]}
  - {heading: "What is the expected behavior?", holds: [expected]}
  - {heading: Additional information, holds: [evidence]}
known_faults:
  - {fixtures: [timeout-child-pipe], first_seen: 0.42.0, fixed_in: 0.57.0, report: openai/codex#4337, modes: [default]}
  - fixtures: [output-split-utf8, sigkill-cleanup, timeout-daemon, timeout-own-group, timeout-setsid-child]
    first_seen: 0.42.0
    modes: [default]
  - {fixtures: [closed-terminal], last_good: 0.55.0, first_seen: 0.57.0, modes: [default]}
  - {fixtures: [stop-detached-server], first_seen: 0.142.4, modes: [default]}
  - fixtures: [output-split-utf8, stop-detached-server, timeout-daemon, timeout-own-group, timeout-setsid-child]
    versions: ==0.177.3
    modes: [default, tui]
    confirmed: By its standalone script
  - fixtures: [closed-terminal, sigkill-cleanup]
    versions: ==0.177.3
    modes: [default]
    confirmed: By its standalone script
  - {fixtures: [output-after-cancel], versions: ==0.177.3, modes: [tui], confirmed: By its standalone script}
task:
  api: {target: "https://api.openai.com/v1", key: OPENAI_API_KEY}
  # Codex's own sandbox can't start in an unprivileged container. The provider is given here, not in config.toml, so
  # that it holds with --settings too. The prompt comes on stdin.
  headless:
    - codex
    - exec
    - --skip-git-repo-check
    - &no-sandbox --sandbox=danger-full-access
    - &provider --config=model_provider="lab"
    - &address --config=model_providers.lab={name="lab", base_url="{url}", wire_api="responses", env_key="OPENAI_API_KEY"}
  interactive: [codex, *no-sandbox, *provider, *address]
  # Codex has the API compact a long conversation only for a provider of this name.
  own_api: {arguments: ['--config=model_providers.lab.name="OpenAI"']}
  # With a model that it knows, Codex offers its tools in a form that a script can't call.
  scripted_model: scripted
  model_arguments: ["--model={model}"]
  env: *env
  settings: ~/.codex
  shell_tool: {input: {cmd: "{command}", yield_time_ms: 30000}}
  volatile: ['Chunk ID: \w+']
