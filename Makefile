PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint images engine bench kills soak kubernetes live-models lock

demo: engine  ## Run the `hello` task
	$(BIN)/python scripts/images.py quickstarted-gateway quickstarted-python
	$(BIN)/qs run --example hello

test: lint images  ## Lint, types and tests
	scripts/need.sh chromium chromium
	$(BIN)/pytest -n 3 --dist loadfile

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/mypy scripts
	$(BIN)/lint-imports --no-cache

images: engine  ## Build all our images, on a base made from Debian's packages if none can be pulled
	$(BIN)/python scripts/images.py

engine: .venv/.installed
	@scripts/engine.sh

bench: .venv/.dev images  ## Time qs beside the PyPI package of the same name, then each command
	$(BIN)/python -m compileall -q quickstarted proxy
	$(BIN)/python -m benchmarks.peer
	$(BIN)/python -m benchmarks.commands
	$(BIN)/python -m benchmarks.reports
	$(BIN)/python -m benchmarks.tools
	$(BIN)/python -m benchmarks.sizes

kills: .venv/.dev images  ## Kill a sweep at 30 random moments, and count what it leaves
	$(BIN)/python -m benchmarks.kills

soak: .venv/.dev images  ## Check verdicts under load, and memory over 1,000 attempts
	$(BIN)/python -m benchmarks.terminal_soak
	$(BIN)/python -m benchmarks.long_sweep

kubernetes: .venv/.dev images build/kubernetes  ## Run the example Job on a real cluster, and kill its pods
	$(BIN)/python -m benchmarks.kubernetes build/kubernetes

build/kubernetes:
	micromamba create -qy -p $(abspath $@) -c conda-forge --override-channels \
		kubernetes-server=1.34 kubernetes-node=1.34 kubernetes-client=1.34 etcd

live-models: .venv/.dev images  ## Run both model adapters against llama.cpp
	scripts/live-models.sh

lock:  ## Pin what the targets here install
	$(BIN)/uv pip compile -q pyproject.toml --all-extras --group dev --universal \
		--python-version 3.11 --no-header --no-annotate -o requirements-dev.txt

.venv/.installed: pyproject.toml requirements-dev.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: make PYTHON=python3.13")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || scripts/need.sh ensurepip python3-venv
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c requirements-dev.txt -e .
	@touch $@

.venv/.dev: .venv/.installed
	$(BIN)/pip install -q -r requirements-dev.txt
	@touch $@
