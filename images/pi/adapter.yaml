format: 1
name: pi
description: The bash tool of the pi coding agent, in `pi -p`, called by a scripted model.
kind: agent
upstream: https://github.com/earendil-works/pi
package: {registry: npm, name: "@earendil-works/pi-coding-agent", version: 0.86.1}
base: node
capabilities:
  timeout: kill
  default_timeout: never
  exit_codes: nonzero
  concurrent: true
  calls_in_turns: true
  own_process: true
  model_key: true
settings:
  command: ["{harness}/node_modules/.bin/pi", --provider, lab, --model, mock, -p, go]
  env: {PI_OFFLINE: "1", OPENAI_API_KEY: "{key}"}
  files:
    .pi/agent/models.json:
      providers:
        lab: {baseUrl: "{url}/v1", api: openai-completions, apiKey: $OPENAI_API_KEY, models: [{id: mock}]}
  program: '(^|/)pi\b'
  shell_tool: bash
  units: {bash.timeout: '\bseconds'}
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
