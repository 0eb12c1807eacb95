format: 1
name: codex-app-server
description: The `command/exec` method of Codex's app server, which applications call without a model.
kind: protocol
upstream: https://github.com/openai/codex
package: {registry: npm, name: "@openai/codex", version: 0.177.3}
base: node
capabilities:
  shell: sh
  timeout: kill
  default_timeout: 10
  background: true
  stop: true
  cancel: true
  concurrent: true
  explicit_env: true
  pty_on_request: true
  live: streamed
  own_process: true
  model_key: true
notes:
  - >-
    Codex's own sandbox is off (`dangerFullAccess`), because it can't start in an unprivileged container. With it on,
    process cleanup may differ.
  - This is `command/exec` with `/bin/sh -c COMMAND`, not the shell tool that Codex gives to its model.
by_design:
  - fixture: model-key-hidden
    checks: [key-hidden]
    versions: ">=0.177"
    why: Commands inherit every variable, unless `shell_environment_policy.ignore_default_excludes` is set to false.
    source: openai/codex, the documentation of ShellEnvironmentPolicy
  - fixture: output-tail-kept
    checks: [tail-kept]
    why: A buffered result keeps each stream up to `outputBytesCap`, which a client can raise or switch off.
    source: openai/codex, the app server's protocol schema, CommandExecParams
known_faults:
  - fixtures:
      [cancel-detached-child, closed-terminal, graceful-term, output-huge-cut-announced, pager, sigkill-cleanup,
       stop-detached-server, timeout-daemon, timeout-own-group, timeout-setsid-child]
    versions: ==0.177.3
    confirmed: By its standalone script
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
