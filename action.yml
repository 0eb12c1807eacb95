name: shellproof
description: Test how a coding agent's harness runs shell commands, against a baseline of known failures.
branding: {icon: terminal, color: blue}

inputs:
  adapter:
    description: NAME, NAME@VERSION, NAME+MODE or an adapter folder. Several go one to a line.
    required: true
  fixtures:
    description: Names, globs or YAML files, one to a line. Left out, a level runs.
    default: ""
  level:
    description: core, extended, strict or all. Left out, it is core where no fixture is named.
    default: ""
  baseline:
    description: A file of known failures, or `own` for the adapter's. Left out, every failure fails the job.
    default: ""
  from-source:
    description: A checkout, wheel or npm tarball to test in place of the published package.
    default: ""
  shard:
    description: I/N, to run one of N shares.
    default: ""
  repeat:
    description: How often to run each fixture.
    default: "1"
  explore-minutes:
    description: Generate programs for this many minutes for each adapter, in place of running fixtures.
    default: ""
  seed:
    description: For explore-minutes. Left out, each run draws a new one. Shards need it.
    default: ""
  upload:
    description: Which bundles to upload. One of failing, all (to merge shards afterwards) and none.
    default: failing
  artifact-name:
    description: It must differ between the jobs of one workflow run. Left out, a unique one is made.
    default: ""
  python:
    description: The interpreter to install shellproof with, 3.11 or newer.
    default: python3

outputs:
  results:
    description: The folder with every bundle and report, run.json and junit.xml.
    value: ${{ steps.run.outputs.results }}
  status:
    description: 0 as expected, 1 a contract failed, 2 bad input or nothing judged, 3 the lab failed.
    value: ${{ steps.run.outputs.status }}

runs:
  using: composite
  steps:
    - name: Install shellproof
      shell: bash
      env:
        INPUT_PYTHON: ${{ inputs.python }}
      run: |
        "$INPUT_PYTHON" -m venv "$RUNNER_TEMP/shellproof-venv"
        "$RUNNER_TEMP/shellproof-venv/bin/pip" install --quiet --disable-pip-version-check \
          --constraint "$GITHUB_ACTION_PATH/requirements.lock" "$GITHUB_ACTION_PATH"

    # Inputs travel in the environment, where no shell reads them.
    - name: Run the fixtures
      id: run
      shell: bash
      env:
        INPUT_ADAPTER: ${{ inputs.adapter }}
        INPUT_FIXTURES: ${{ inputs.fixtures }}
        INPUT_LEVEL: ${{ inputs.level }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_FROM_SOURCE: ${{ inputs.from-source }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_REPEAT: ${{ inputs.repeat }}
        INPUT_EXPLORE_MINUTES: ${{ inputs.explore-minutes }}
        INPUT_SEED: ${{ inputs.seed }}
        INPUT_UPLOAD: ${{ inputs.upload }}
      run: |
        "$RUNNER_TEMP/shellproof-venv/bin/python" "$GITHUB_ACTION_PATH/scripts/github_action.py"

    - name: Upload bundles
      if: ${{ !cancelled() && steps.run.outputs.upload != '' }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact-name || steps.run.outputs.name }}
        path: ${{ steps.run.outputs.upload }}
