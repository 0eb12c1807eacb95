format: 1
name: mini-swe-agent
description: The LocalEnvironment of mini-swe-agent, which starts a new shell for each command.
kind: library
upstream: https://github.com/SWE-agent/mini-swe-agent
package: {registry: pypi, name: mini-swe-agent, version: 2.4.6}
capabilities:
  shell: sh
  timeout: kill
  default_timeout: 30
  default_timeout_setting: true
  merged_streams: true
  model_key: true
settings: {action: mapping}
notes:
  - >-
    This is the result of `LocalEnvironment.execute`. The agent's prompt template shortens long output afterwards,
    before a model sees it.
# It holds all of a flood, several times over. The verdict should come from that, not from the kernel's killer.
limits: {memory_mb: 2048}
weight: 2
versions:
  "<2":
    settings: {action: text}
by_design:
  - fixture: output-flood
    checks: [result-bounded]
    why: The environment returns all output. The agent's prompt template then keeps 5,000 characters of each end.
    source: minisweagent/config/mini.yaml, observation_template
known_faults:
  - fixtures:
      [ampersand-chatty, ampersand-exit-cleanup, ampersand-returns, editor-opens, graceful-term, model-key-hidden,
       nohup-exit-cleanup, output-flood, sigkill-cleanup, stdin-eof, timeout-daemon, timeout-detached-pipe,
       timeout-own-group, timeout-setsid-child]
    versions: ==2.4.6
    confirmed: By its standalone script
