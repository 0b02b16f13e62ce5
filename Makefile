PYTHON ?= python3
BIN := .venv/bin
CLUSTER_TOOLS := openssh-server openssh-client rsync netcat-openbsd
IN_PARALLEL := --numprocesses 2 --dist loadfile --ignore tests/on_cluster --ignore tests/installed
# OR-Tools needs an older protobuf than constraints.txt has, so both go in a folder of their own.
OR_TOOLS := ortools==9.15.6755 protobuf==6.33.6 immutabledict==4.3.1

.PHONY: setup run test test-all test-slow test-or-tools test-cluster test-install cluster-tools browser lint

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))' || \
		{ echo "heuray needs Python 3.11 to 3.14. Name one, as in: make run PYTHON=python3.13"; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

run: setup
	$(BIN)/heuray run

test: setup
	$(BIN)/pytest $(IN_PARALLEL) -m 'not slow'

test-all: test test-slow test-or-tools test-cluster test-install

test-slow: setup browser
	$(BIN)/pytest $(IN_PARALLEL) -m slow

test-or-tools: setup .venv/or-tools/installed
	PYTHONPATH=$(CURDIR)/.venv/or-tools $(BIN)/pytest -k 'or-tools or or_tools' \
		tests/matching tests/sim/tours tests/pipelines/test_bench.py

.venv/or-tools/installed: Makefile | setup
	$(BIN)/pip install --quiet --upgrade --no-deps --target $(@D) $(OR_TOOLS)
	touch $@

test-install: setup
	$(BIN)/pytest tests/installed

test-cluster: setup cluster-tools
	$(BIN)/pytest tests/on_cluster

cluster-tools:
	@if ! (PATH="$$PATH:/usr/sbin"; command -v sshd && command -v ssh && command -v rsync && command -v nc) > /dev/null; then \
		if [ "$$(id -u)" = 0 ] && command -v apt-get > /dev/null; then \
			apt-get update -qq && apt-get install -y -qq $(CLUSTER_TOOLS); \
		else echo "Install these, or their like: $(CLUSTER_TOOLS)"; exit 1; fi; fi
	@if [ "$$(id -u)" = 0 ]; then mkdir -p /run/sshd; fi

browser:
	@if ! command -v chromium > /dev/null; then \
		if [ "$$(id -u)" = 0 ] && command -v apt-get > /dev/null; then \
			apt-get update -qq && apt-get install -y -qq --no-install-recommends chromium; \
		else echo "Without chromium, the test of the live board is skipped."; fi; fi

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
