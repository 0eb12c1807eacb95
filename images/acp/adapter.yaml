format: 1
name: acp
description: The Agent Client Protocol's terminal methods, as the real client acpx implements them.
kind: protocol
upstream: https://github.com/openclaw/acpx
package: {registry: npm, name: acpx, version: 0.19.1}
base: node
capabilities:
  shell: sh
  timeout: kill
  default_timeout: never
  background: true
  stop: true
  cancel: true
  concurrent: true
  live: polled
  own_process: true
settings:
  driver: acp-client
  command:
    ["{harness}/node_modules/.bin/acpx", --agent, "{agent}", --approve-all, --cwd, "{workdir}", --format, quiet, exec, go]
helpers: ['^\S+ -IS \S+/acp_bridge\.py ']
notes:
  - >-
    The lab plays the agent. ACP has no timeout of its own, so, as the protocol prescribes, the agent keeps the time
    and then calls terminal/kill, terminal/output and terminal/release.
  - Commands run as `/bin/sh -c COMMAND`, with the client's default output limit.
weight: 2
known_faults:
  - fixtures: [cancel-running, editor-opens, output-split-utf8, output-stream-devices, sigkill-cleanup, timeout-daemon]
    versions: ==0.19.1
    confirmed: By its standalone script
