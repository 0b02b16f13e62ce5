PYTHON ?= python3
BIN := .venv/bin
CLUSTER_TOOLS := openssh-server openssh-client rsync netcat-openbsd

.PHONY: setup run test test-install test-cluster cluster-tools lint

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

run: setup
	$(BIN)/heuray run

test: setup
	$(BIN)/pytest --numprocesses 2 --dist loadfile --ignore tests/on_cluster --ignore tests/installed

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

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
