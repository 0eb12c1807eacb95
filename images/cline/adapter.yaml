format: 1
name: cline
description: The Cline CLI's run_commands tool, in `cline --yolo`, called by a scripted model.
kind: agent
upstream: https://github.com/cline/cline
package: {registry: npm, name: cline, version: 3.0.76}
base: node
capabilities:
  shell: bash
  timeout: kill
  # The only timeout that it has.
  min_timeout: 30
  default_timeout: 30
  exit_codes: nonzero
  own_process: true
  model_key: true
settings:
  command: ["{harness}/node_modules/.bin/cline", --yolo, go on]
  env: {CLINE_NO_AUTO_UPDATE: "1"}
  files:
    .cline/data/settings/providers.json:
      version: 1
      lastUsedProvider: openai-compatible
      providers:
        openai-compatible:
          settings: {provider: openai-compatible, apiKey: "{key}", model: mock, baseUrl: "{url}/v1"}
          updatedAt: "2026-01-01T00:00:00.000Z"
          tokenSource: manual
  program: '/\.?cline --yolo'
  wire: chat
  shell_tool: run_commands
notes:
  - A scripted model calls the tool, and results are what Cline told that model.
  - Every second repeat of a command starts with a space, because Cline takes identical calls for a model that is stuck.
limits: {memory_mb: 3072, processes: 512}
weight: 3
