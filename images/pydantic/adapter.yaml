format: 1
name: pydantic
description: The Shell capability of Pydantic AI Harness, inside a real agent with a scripted model.
kind: library
upstream: https://github.com/pydantic/pydantic-ai
package: {registry: pypi, name: pydantic-ai-harness, version: 0.81.0}
capabilities:
  shell: sh
  timeout: kill
  default_timeout: 30
  default_timeout_setting: true
  background: true
  stop: true
  cancel: true
  concurrent: true
  cwd: [isolated, sticky]
  explicit_env: true
  exit_codes: nonzero
  model_key: true
settings: {directory: working_dir}
notes:
  - Shell has its default options, except that `denied_commands` is empty.
# The shell that supervises each background job.
helpers: ['^sh -c __harness_limit_files\(\) ']
weight: 2
versions:
  "<0.52":
    settings: {directory: cwd}
    # A job belongs to one run, which can't reach it while it waits for another command.
    capabilities: {calls_in_turns: true}
  ">=0.52,<0.81":
    settings: {directory: workspace}
  ">=0.52":
    # A local workspace passes on only PATH, HOME and the locale.
    capabilities: {jobs_outlive_harness: true, inherits_env: false}
  ">=0.32":
    # Events are a stream that the application reads. Its handler is part of the run, and no callback of Shell's.
    capabilities: {live: streamed}
    notes:
      - >-
        Fixtures about live output use the opt-in `shell` tool, the only one with events; its timeout only stops
        waiting. All others use `run_command`, `start_command`, `check_command` and `stop_command`.
by_design:
  - fixture: output-flood
    checks: [returns, status-kept]
    versions: ">=0.81"
    answer_has: output exceeded 10 MiB safety limit
    why: A command is stopped at 10 MiB of output, and the model is told to redirect it to a file.
    source: pydantic_ai/workspaces/_host.py, WorkspaceOutputLimitError
  - fixture: cwd-deleted
    checks: [isolated-removal-reported, isolated-recovers, harness-responds]
    versions: ">=0.81"
    answer_has: WorkspaceUnavailableError
    why: A workspace that is gone ends the agent's run, as a failure that the model can do nothing about.
    source: pydantic_ai_harness/shell/README.md, "Command controls"
  - fixture: live-beyond-cap
    checks: [tail-seen-live]
    versions: ">=0.81"
    why: Output events cover only the start of the log, and the last event says that there is more.
    source: pydantic_ai_harness/shell/README.md, "Persistent commands"
  - fixture: live-end-reason
    checks: [timeout-reads-as-killed]
    versions: ">=0.81"
    why: The last event of the `shell` tool means that it stopped waiting. A command that ends later sends no event.
    source: pydantic_ai_harness/shell/README.md, "Persistent commands"
  - fixture: output-after-cancel
    checks: [output-before-cancel, unfinished-line-before-cancel]
    answer_has: CancelledError
    why: A cancel is asyncio's cancellation of the agent's run, so the call has no result that could hold output.
    source: pydantic_ai_harness/shell/README.md, "Persistent commands", on cancelled calls
  - &outlives
    fixture: ampersand-exit-cleanup
    checks: [port-closed, server-gone]
    versions: ">=0.81"
    cause: no-exit-cleanup
    why: Jobs that a command leaves behind outlive it, and are the application's to end when it exits.
    source: pydantic_ai/workspaces/local.py, the docstring of LocalWorkspaceBackend
  - {<<: *outlives, fixture: nohup-exit-cleanup, checks: [child-gone]}
known_faults:
  - fixtures:
      [cancel-detached-child, graceful-term, sigkill-cleanup, stop-detached-server, timeout-daemon, timeout-own-group,
       timeout-setsid-child]
    versions: ==0.81.0
    confirmed: By its standalone script
issue_form:
  - {heading: Description, holds: [steps, expected, actual, summary, script, evidence]}
  # That field shows its answer as one block of code, in which nothing can be folded.
  - {heading: "Minimal, Reproducible Example", text: See the description.}
  - {heading: "Python, Pydantic AI & LLM client version", holds: [version, last-good, platform]}
