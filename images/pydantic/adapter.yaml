format: 1
name: pydantic
description: The Shell capability of Pydantic AI Harness, inside a real agent with a scripted model.
kind: library
upstream: https://github.com/pydantic/pydantic-ai
package: {registry: pypi, name: pydantic-ai-harness, version: 0.81.0}
capabilities:
  timeout: kill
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
  ">=0.52,<0.81":
    settings: {directory: workspace}
  ">=0.52":
    capabilities: {jobs_outlive_harness: true}
  ">=0.32":
    capabilities: {live: callback}
    notes:
      - >-
        Fixtures about live output use the opt-in `shell` tool, the only one with events; its timeout only stops
        waiting. All others use `run_command`, `start_command`, `check_command` and `stop_command`.
