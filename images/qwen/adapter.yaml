format: 1
name: qwen
description: Qwen Code's run_shell_command tool, in `qwen -p`, called by a scripted model.
kind: agent
upstream: https://github.com/QwenLM/qwen-code
package: {registry: npm, name: "@qwen-code/qwen-code", version: 0.24.4, oldest: 0.7.1}
base: node
capabilities:
  shell: bash
  timeout: kill
  default_timeout: 120
  default_timeout_setting: true
  hook: true
  mcp_server: true
  background: true
  stop: true
  own_process: true
  model_key: true
settings:
  # What the `qwen` launcher runs, and --liftoff-only. Without that, V8 spends over ten seconds of CPU on optimising
  # the WebAssembly shell parser, and the process can't exit before it has finished.
  command:
    - node
    - --expose-gc
    - --liftoff-only
    - "{harness}/node_modules/@qwen-code/qwen-code/cli.js"
    - --auth-type=openai
    - --yolo
    - -p
    - go
  env:
    QWEN_CODE_NO_RELAUNCH: "true"
    OPENAI_API_KEY: "{key}"
    OPENAI_BASE_URL: "{url}/v1"
    OPENAI_MODEL: mock
  files:
    .qwen/settings.json:
      general: {enableAutoUpdate: false, preventSystemSleep: false, chatRecording: false}
      privacy: &privacy {usageStatisticsEnabled: false}
      memory: {<<: &memory {enableManagedAutoMemory: false, enableManagedAutoDream: false}, enableAutoSkill: false}
      model: {skipStartupContext: true}
      tools: {visible: [task_stop], useRipgrep: false}
  hook_files:
    .qwen/settings.json:
      hooks: {SessionStart: [{hooks: [{type: command, command: "{hook}"}]}]}
  mcp_server_files:
    .qwen/settings.json:
      mcpServers: {lab: {command: "{mcp_server}", args: []}}
  program: qwen
  wire: chat
  shell_tool: run_shell_command
  units: {run_shell_command.timeout: milliseconds}
  warm_up: true
versions:
  ">=0.12,<0.24.3":
    description: Commands run on a pseudo-terminal.
    capabilities: {tty: [stdin, stdout, stderr]}
  "<0.13":
    description: There is no tool that reads or stops a job.
    capabilities: {background: false, stop: false}
modes:
  tui:
    description: The terminal interface, on a pseudo-terminal.
    combines: true
    capabilities: {tui: true, cancel: true, live: screen, tty: [stdin, stdout, stderr]}
    settings:
      command:
        - node
        - --expose-gc
        - --liftoff-only
        - "{harness}/node_modules/@qwen-code/qwen-code/cli.js"
        - --auth-type=openai
        - --yolo
        - -i
        - go
      tui:
        cancel: ["\e"]
        cancelled: '[Cc]ancelled|^Tool execution result was not recorded'
        quit: /quit
notes:
  - A scripted model calls the tools, and results are what Qwen Code told that model. Its optional sandbox is off.
  - A poll is a `read_file` of the job's status file, and another of its output file.
  - The model runs `true` before the first step, because the tool loads slowly on first use.
  - Its program is started without the npm launcher, and with V8's optimiser for WebAssembly off.
limits: {memory_mb: 3072, processes: 512}
weight: 4
by_design:
  - fixture: probe
    checks: [same-output]
    answer_has: "Co-authored-by: Qwen-Coder"
    why: Qwen Code adds itself as a co-author to each `git commit`, unless that is turned off.
    source: Qwen Code's setting `general.gitCoAuthor`
  - fixture: model-key-hidden
    checks: [key-hidden]
    versions: ">=0.24"
    why: Only Qwen Code's own internal secrets are taken out of a command's environment, on purpose.
    source: QwenLM/qwen-code, packages/core/src/utils/sanitize-child-env.ts
known_faults:
  - fixtures:
      [editor-opens, hook-leaves-process, nohup-exit-cleanup, output-flood, output-invalid-utf8, stop-detached-server,
       stop-term-ignored, timeout-daemon, timeout-own-group, timeout-setsid-child, timeout-stopped-child]
    versions: ==0.24.4
    modes: [default, tui]
    confirmed: By its standalone script
  - fixtures:
      [ampersand-exit-cleanup, closed-terminal, mcp-server-exit-cleanup, output-leading-space, output-split-utf8,
       output-stream-devices, sigkill-cleanup, timeout-term-ignored]
    versions: ==0.24.4
    modes: [default]
    confirmed: By its standalone script
  - fixtures: [cancel-detached-child, exit-cleanup, live-beyond-cap, output-after-cancel, output-whole, stdin-eof]
    versions: ==0.24.4
    modes: [tui]
    confirmed: By its standalone script
task:
  api: {target: "https://dashscope-intl.aliyuncs.com/compatible-mode/v1", key: DASHSCOPE_API_KEY}
  headless: [qwen, --auth-type=openai, --yolo, --output-format=stream-json, "--prompt={prompt}"]
  interactive: [qwen, --auth-type=openai]
  env:
    OPENAI_BASE_URL: "{url}"
    OPENAI_API_KEY: "{key}"
    OPENAI_MODEL: "{model}"
  settings: ~/.qwen
  files:
    ~/.qwen/settings.json: {general: {enableAutoUpdate: false}, privacy: *privacy, memory: *memory}
  plans: [~/.qwen/plans]
  shell_tool: {input: {command: "{command}", is_background: false}}
  show: [message.content.text, message.content.input.command, message.content.input.file_path, message.content.content]
  volatile: ['PGID: \d+']
