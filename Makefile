PYTHON ?= python3
ADAPTER ?= reference
LEVEL ?= core
ENGINE ?= auto
ARGS ?=
BIN := .venv/bin
SHELLPROOF := $(BIN)/shellproof

# Recipes read these from the environment, where a quote or a space in one stays text.
export F ADAPTER

.PHONY: all help fixture suite matrix test test-quick test-heavy lint bench docs lock engine engine-early engine-stop setup
.PHONY: ready ready-for-fixtures

all: setup help

help: ## Show this list
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | awk -F'\t' '{printf "make %-12s %s\n", $$1, $$2}'
	@echo
	@echo "ARGS='...' passes options on. ENGINE=no keeps make from setting up a Docker engine."

fixture: ready-for-fixtures ## Run one fixture: F=timeout-child-pipe ADAPTER=pydantic
	@test -n "$$F" || { echo "error: name a fixture, as in: make fixture F=timeout-child-pipe ADAPTER=pydantic" >&2; exit 2; }
	@$(SHELLPROOF) run "$$F" -a "$$ADAPTER" $(ARGS)

suite: ready-for-fixtures ## Run a level of fixtures: ADAPTER=pydantic [LEVEL=core|extended|strict|all]
	@$(SHELLPROOF) run -a "$$ADAPTER" --level $(LEVEL) $(ARGS)

matrix: ready-for-fixtures ## Run every fixture on every Linux adapter and its modes, and reuse what is unchanged in results/
	@$(SHELLPROOF) run --level all --reuse results $$($(BIN)/python scripts/linux_adapters.py) $(ARGS)

test: ready lint ## Lint, check types and run the tests, on real Docker and real harnesses
	$(BIN)/pytest -n 4 --dist worksteal $(ARGS)

# With no engine at that address and CI unset, the tests that need one skip themselves.
test-quick: lint ## Lint, check types and run the tests that need no engine
	DOCKER_HOST=unix:///nonexistent CI= $(BIN)/pytest -q -n 4 --dist worksteal $(ARGS)

test-heavy: ready ## Run the tests that need large images or minutes of time
	$(BIN)/pytest -m heavy $(ARGS)

lint: setup ## Run ruff, strict mypy and the import rules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/python scripts/check_types.py
	$(BIN)/lint-imports

bench: ready ## Measure speed, memory and verdicts under load [ARGS=NAME for one benchmark]
	@$(BIN)/python -m bench $(ARGS)

docs: setup ## Regenerate the fixture reference and the JSON Schemas
	$(BIN)/python scripts/generate_docs.py

lock: ## Update requirements.lock from pyproject.toml (needs uv)
	uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-extra embedding --no-header --no-annotate \
		pyproject.toml -o requirements.lock

engine: setup ## Set up Debian's Docker engine where none answers (root, on Debian or Ubuntu)
	@bash scripts/engine.sh start

engine-stop: ## Stop the engine that `make engine` started
	@bash scripts/engine.sh stop

setup: .venv/extras-installed

.venv/installed: pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' \
		|| { echo "error: shellproof needs Python 3.11 or newer; name one with PYTHON=..." >&2; exit 2; }
	@echo "Installing shellproof into .venv" >&2
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet --disable-pip-version-check --constraint requirements.lock --editable . >&2
	@$(BIN)/python -m compileall -q runner
	@touch $@

.venv/extras-installed: .venv/installed
	@echo "Installing what grading and comparisons need into .venv" >&2
	@$(BIN)/pip install --quiet --disable-pip-version-check --constraint requirements.lock --editable '.[compare,grading]' >&2
	@touch $@

.venv/dev-installed: .venv/extras-installed
	@echo "Installing the development tools into .venv" >&2
	@$(BIN)/pip install --quiet --disable-pip-version-check --requirement requirements.lock >&2
	@touch $@

test test-heavy lint bench: .venv/dev-installed

# Fixtures need none of the extras.
ready: setup
ready-for-fixtures: .venv/installed

ready ready-for-fixtures:
ifneq ($(ENGINE),no)
	@bash scripts/engine.sh auto

# In a fresh clone, the engine is set up while the packages are installed.
ifeq ($(wildcard .venv/installed),)
MAKEFLAGS += --jobs=2
ready ready-for-fixtures: engine-early
endif
endif

engine-early:
	@bash scripts/engine.sh early

include $(wildcard make/*.mk)
