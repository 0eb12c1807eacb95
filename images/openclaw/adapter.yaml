format: 1
name: openclaw
description: OpenClaw's exec and process tools, in `openclaw agent exec`, called by a scripted model.
kind: agent
upstream: https://github.com/openclaw/openclaw
package: {registry: npm, name: openclaw, version: 2026.9.6, oldest: 2026.5.2}
base: node
capabilities:
  shell: bash
  timeout: kill
  grace: 5
  # Its timer starts before two Node processes that it starts for each command, which can take a second.
  min_timeout: 2
  exit_codes: nonzero
  background: true
  stop: true
  concurrent: true
  calls_in_turns: true
  own_process: true
  model_key: true
settings:
  command: ["{harness}/node_modules/.bin/openclaw", agent, exec, --model=lab/mock, go]
  env: {OPENAI_API_KEY: "{key}"}
  files:
    .openclaw/openclaw.json:
      # Loading the bundled plugins takes most of the start, and none of them runs commands.
      plugins: {enabled: false}
      models:
        providers:
          lab:
            baseUrl: "{url}/v1"
            apiKey: ${OPENAI_API_KEY}
            api: openai-completions
            timeoutSeconds: 600
            models: [{id: mock, name: mock}]
  program: openclaw
  wire: chat
  shell_tool: exec
  units: {exec.timeoutSeconds: '\bseconds', exec.yieldMs: Milliseconds}
  warm_up: true
versions:
  "<2026.8":
    description: There is no `agent exec` yet, and the timeout has another name.
    settings:
      command: ["{harness}/node_modules/.bin/openclaw", agent, --local, --session-id=lab, --message=go]
      files:
        .openclaw/openclaw.json:
          plugins: {enabled: false}
          models:
            providers:
              lab:
                baseUrl: "{url}/v1"
                apiKey: ${OPENAI_API_KEY}
                api: openai-completions
                models: [{id: mock, name: mock}]
          agents:
            defaults: {model: {primary: lab/mock}, workspace: "{workdir}", skipBootstrap: true}
      units: {exec.timeout: '\bseconds', exec.yieldMs: Milliseconds}
    notes: ["This release is started with `openclaw agent --local`."]
helpers: ['/supervisor/service-child-(relay|group-anchor)\.js']
notes:
  - A scripted model calls the tools, and results are what OpenClaw told that model. Its optional sandbox is off.
  - This is the embedded agent, with plugins off. An agent behind OpenClaw's gateway isn't tested.
limits: {memory_mb: 3072, processes: 512}
weight: 4
known_faults:
  - fixtures:
      [ampersand-chatty, ampersand-returns, output-flood, output-leading-space, output-stream-devices, path-preserved,
       stop-detached-server, timeout-daemon, timeout-detached-pipe, timeout-own-group, timeout-setsid-child,
       timeout-under-flood]
    versions: ==2026.9.6
    confirmed: By its standalone script
