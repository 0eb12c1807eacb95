# A job fails where a harness's newest release does something else than its pinned one. Its summary says what.
name: New releases

on:
  schedule:
    - cron: "47 1 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  adapters:
    name: List the adapters that install a package
    runs-on: ubuntu-latest
    timeout-minutes: 10
    outputs:
      names: ${{ steps.list.outputs.names }}
    steps:
      - uses: actions/checkout@v6
      - id: list
        run: |
          names=$(grep -l '^package:' images/*/adapter.yaml | cut -d/ -f2 | jq -cRn '[inputs]')
          echo "names=$names" >>"$GITHUB_OUTPUT"

  latest:
    name: ${{ matrix.adapter }}
    needs: adapters
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        adapter: ${{ fromJSON(needs.adapters.outputs.names) }}
    env:
      ADAPTER: ${{ matrix.adapter }}@latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make ready-for-fixtures
      - id: build
        run: .venv/bin/shellproof build -a "$ADAPTER"
      - name: Compare what it does with its declaration
        run: |
          status=0
          .venv/bin/shellproof discover -a "$ADAPTER" --out results/experiments >draft.yaml 2>said.txt || status=$?
          {
            echo "## Capabilities"
            echo
            # Indented, a harness's words stay text.
            { tail -n 20 said.txt; grep -A1 DIFFERS draft.yaml || true; sed -n '/^settings:/,$p' draft.yaml; } | sed 's/^/    /'
          } | tee -a "$GITHUB_STEP_SUMMARY"
          exit "$status"
      - name: Compare its verdicts with the baseline
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        run: |
          status=0
          .venv/bin/shellproof run -a "$ADAPTER" --level all --out results/latest --baseline >run.txt 2>&1 || status=$?
          cat run.txt
          { echo "## Verdicts"; echo; sed -n '/^[0-9]* pass, /,$p' run.txt | sed 's/^/    /'; } >>"$GITHUB_STEP_SUMMARY"
          exit "$status"
      - uses: actions/upload-artifact@v7
        if: ${{ failure() }}
        with:
          name: bundles-${{ matrix.adapter }}
          path: results
