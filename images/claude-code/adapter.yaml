format: 1
name: claude-code
description: Claude Code's Bash tool, in `claude -p`, called by a scripted model.
kind: agent
upstream: https://github.com/anthropics/claude-code
package: {registry: npm, name: "@anthropic-ai/claude-code", version: 2.1.358, oldest: 2.0.77}
base: node
capabilities:
  shell: bash
  timeout: background
  default_timeout: 120
  default_timeout_setting: true
  hook: true
  mcp_server: true
  background: true
  stop: true
  cwd: [sticky, isolated]
  merged_streams: true
  exit_codes: nonzero
  own_process: true
  exit_waits_for_jobs: true
  model_key: true
  refuses: [remove-cwd, carriage-return]
settings:
  command:
    - "{harness}/node_modules/.bin/claude"
    - -p
    - go
    - --tools=Bash,Read,TaskStop
    - --allowedTools=Bash,Read,TaskStop
    - --permission-mode=default
  env:
    <<:
      - &model {ANTHROPIC_BASE_URL: "{url}", ANTHROPIC_API_KEY: "{key}"}
      - &offline {CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1"}
  hook_files:
    .claude/settings.json:
      hooks: {SessionStart: [{hooks: [{type: command, command: "{hook}"}]}]}
  mcp_server_files:
    .claude.json:
      mcpServers: {lab: {command: "{mcp_server}", args: []}}
  program: claude
  wire: anthropic
  shell_tool: Bash
  units: {Bash.timeout: milliseconds}
versions:
  "<2.1.287":
    description: Jobs are read and stopped with the tools that the release has.
    settings:
      older_tools: [TaskOutput, KillShell]
    notes: ["Where this release has the tool `TaskOutput`, a poll calls that instead."]
  "<2.1.29":
    description: With prompt caching on, sub-agents ask the model at the start, and would take the lab's calls.
    settings:
      env: {<<: [*model, *offline], DISABLE_PROMPT_CACHING: "1"}
modes:
  tui:
    description: The terminal interface, on a pseudo-terminal.
    combines: true
    capabilities: {tui: true, cancel: true}
    settings:
      command:
        - "{harness}/node_modules/.bin/claude"
        - go
        - --tools=Bash,Read,TaskStop
        - --allowedTools=Bash,Read,TaskStop
        - --permission-mode=default
      more_files:
        .claude.json:
          hasCompletedOnboarding: true
          projects: {"{workdir}": {hasTrustDialogAccepted: true}}
      tui:
        cancel: ["\e"]
        cancelled: Request interrupted by user|The user doesn't want to proceed
        quit: /exit
        answers:
          'Do you want to use this API key\?[^$]*❯ (2\. )?No': "\e[A"
          'Do you want to use this API key\?[^$]*❯ (1\. )?Yes': "\r"
          'Do you want to proceed\?': "\r"
  no-background:
    description: Background tasks are off (CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1), so a timeout kills.
    combines: true
    capabilities: {timeout: kill, background: false, stop: false, exit_waits_for_jobs: false}
    settings:
      more_env: {CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1"}
notes:
  - A scripted model calls the tools, and results are what Claude Code told that model. Its optional sandbox is off.
  - A poll is a `Read` of the job's output file, which ends in a marker once the job has ended.
limits: {memory_mb: 2048, processes: 512}
weight: 3
by_design:
  - fixture: output-tail-kept
    checks: [tail-kept]
    versions: ">=2.1.358"
    answer_has: Exit code 1
    why: A failed command's result is cut from the first 30,000 characters of its output, and names no file.
    source: Claude Code's tools reference, "Output limits"
  - fixture: model-key-hidden
    checks: [key-hidden]
    versions: ">=2.1.83"
    why: Credentials are taken out of a command's environment only with CLAUDE_CODE_SUBPROCESS_ENV_SCRUB=1.
    source: Claude Code's reference of environment variables
  - fixture: tool-not-shadowed
    checks: [ignored-file-found]
    versions: ">=2.1.117"
    answer_has: in-kept-file
    why: In a command, `grep` is an embedded `ugrep` that stands in for the Grep tool, and skips files that git ignores.
    source: Claude Code's changelog for 2.1.117, and a maintainer's answer in its issue 84234
  - fixture: probe
    checks: [same-status]
    cause: failure-hidden
    command_matches: '(?:^|[;&|\n])\s*(?:grep|rg|diff|find|test|\[)\s[^;&|\n]*$'
    why: Exit code 1 of a last `grep`, `diff`, `find` or `test` is taken as an answer, and not as a failure.
    source: The field `returnCodeInterpretation` of the Bash tool's result
known_faults:
  - {cause: no-exit-cleanup, report: anthropics/claude-code#43944}
  - {fixtures: [tool-not-shadowed], report: anthropics/claude-code#83326}
  - fixtures:
      [ampersand-exit-cleanup, errexit-stops, nohup-exit-cleanup, output-stream-devices, sigkill-cleanup, stdin-eof,
       timeout-daemon]
    first_seen: 2.0.77
    modes: [default]
  - fixtures:
      [ampersand-exit-cleanup, errexit-stops, nohup-exit-cleanup, output-stream-devices, sigkill-cleanup, stdin-eof,
       timeout-daemon]
    versions: ==2.1.358
    modes: [default, no-background, tui]
    confirmed: By its standalone script
  - {fixtures: [graceful-term], versions: ==2.1.358, modes: [no-background], confirmed: By its standalone script}
  - {fixtures: [output-after-cancel], versions: ==2.1.358, modes: [tui], confirmed: By its standalone script}
issue_form:
  - {heading: "What's Wrong?", holds: [actual, summary]}
  - {heading: "What Should Happen?", holds: [expected]}
  - {heading: Steps to Reproduce, holds: [steps, script]}
  - {heading: "Is this a regression?", holds: [regression]}
  - {heading: Last Working Version, holds: [last-good]}
  - {heading: Claude Code Version, holds: [version]}
  - {heading: Platform, text: "Other: a mock of the Anthropic API on loopback."}
  - {heading: Operating System, holds: [platform]}
  - {heading: Terminal/Shell, text: Non-interactive/CI environment}
  - {heading: Additional Information, holds: [evidence]}
task:
  api: {target: "https://api.anthropic.com", key: ANTHROPIC_API_KEY}
  # The container is the sandbox, so no tool asks for permission. The prompt comes on stdin.
  headless: [claude, --print, --dangerously-skip-permissions, --output-format=stream-json, --verbose]
  interactive: [claude]
  model_arguments: ["--model={model}"]
  env: {<<: *model, DISABLE_AUTOUPDATER: "1"}
  # At any address but Anthropic's, Claude Code turns some features of the API off. Older versions include tool search.
  own_api: {env: {_CLAUDE_CODE_ASSUME_FIRST_PARTY_BASE_URL: "1", ENABLE_TOOL_SEARCH: "true"}}
  offline_env: *offline
  settings: ~/.claude
  files:
    # Skips the first-run questions about the theme, the key and the folder.
    ~/.claude.json:
      hasCompletedOnboarding: true
      customApiKeyResponses: {approved: [shellproof-dummy-key], rejected: []}
      projects: {/workspace: {hasTrustDialogAccepted: true}}
  plans: [~/.claude/plans, .claude/plans]
  show:
    - message.content.text
    - message.content.input.command
    - message.content.input.file_path
    - message.content.content
    - message.content.content.text
