name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    name: Linux, Docker
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: bash .ci/run

  macos:
    name: macOS, local sandbox
    runs-on: macos-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make suite ADAPTER=reference ENGINE=no ARGS='--sandbox local'
      - run: make fixture F=timeout-child-pipe ADAPTER=pydantic ENGINE=no ARGS='--sandbox local'
      - uses: actions/upload-artifact@v7
        if: failure()
        with:
          name: macos-results
          path: results

  windows:
    name: Windows, local sandbox
    runs-on: windows-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python -m pip install --constraint requirements.lock .
      - run: shellproof run windows-tree-termination -a reference-windows --sandbox local
      - uses: actions/upload-artifact@v7
        if: failure()
        with:
          name: windows-results
          path: results
