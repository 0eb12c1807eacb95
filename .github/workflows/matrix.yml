name: Matrix

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  adapters:
    name: List the adapters
    runs-on: ubuntu-latest
    timeout-minutes: 10
    outputs:
      names: ${{ steps.list.outputs.names }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make setup
      - id: list
        run: |
          names=$(.venv/bin/python scripts/linux_adapters.py)
          echo "names=$(jq -cR 'split(" ") - ["-a"]' <<<"$names")" >>"$GITHUB_OUTPUT"

  # One job for each adapter, so that each builds one image.
  run:
    name: ${{ matrix.adapter }}
    needs: adapters
    runs-on: ubuntu-latest
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        adapter: ${{ fromJSON(needs.adapters.outputs.names) }}
    env:
      ADAPTER: ${{ matrix.adapter }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make ready-for-fixtures
      - name: Run every fixture, and fail on any change from the adapter's baseline
        run: .venv/bin/shellproof run -a "$ADAPTER" --level all --out results/matrix --baseline
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: bundles-${{ matrix.adapter }}
          path: results/matrix

  report:
    name: Draw the matrix
    needs: run
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make setup
      - uses: actions/download-artifact@v8
        with:
          pattern: bundles-*
          path: results/matrix
      - run: |
          .venv/bin/shellproof report results/matrix/* --format html -o results/matrix.html
          .venv/bin/shellproof report results/matrix/* --format summary --complete >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: matrix
          path: results/matrix.html
