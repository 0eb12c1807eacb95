# `make test-platforms` isn't here: it needs a machine with cgroup v1, and GitHub's runners have v2.
name: Heavy tests

on:
  schedule:
    - cron: "17 3 * * 4"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  heavy:
    name: ${{ matrix.name }}
    runs-on: ubuntu-latest
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        # The last share takes whatever the others don't, so a test in a new folder is run too.
        include:
          - {name: images, tests: tests/images}
          - {name: tasks, tests: tests/tasks}
          - {name: grading, tests: tests/grading}
          - {name: others, tests: --ignore=tests/images --ignore=tests/tasks --ignore=tests/grading}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Make room for the agents' images
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - name: Install llama.cpp and a small model, without which their tests skip themselves
        if: matrix.name == 'tasks'
        env:
          REPOSITORY: HuggingFaceTB/SmolLM2-360M-Instruct-GGUF
          MODEL: smollm2-360m-instruct-q8_0.gguf
        run: |
          llama="$RUNNER_TEMP/llama"
          "$CONDA/bin/conda" create --yes --prefix "$llama" --override-channels --channel conda-forge \
            llama.cpp huggingface_hub
          "$llama/bin/hf" download "$REPOSITORY" "$MODEL" --local-dir "$llama/models"
          sudo ln -s "$llama/bin/llama-server" /usr/local/bin/
          echo "SHELLPROOF_GGUF=$llama/models/$MODEL" >>"$GITHUB_ENV"
      # -rs names each test that skipped itself.
      - run: make test-heavy ARGS="-rs $TESTS"
        env:
          TESTS: ${{ matrix.tests }}
