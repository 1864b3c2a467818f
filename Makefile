# Every target sets up what it needs in .venv. The machine needs only Python 3.11 or later.
PYTHON ?= python3
# Passed on to the target's command, as in `make test ARGS="-k cadence"`.
ARGS ?=

BIN := .venv/bin
INSTALLED := .venv/installed
INSTALLED_DEV := .venv/installed-dev

export DATAHUB_TELEMETRY_ENABLED := false

.PHONY: help demo test lint test-kafka test-wheel test-image test-versions bench

help:
	@echo "make demo        watch the Action at work on generated data; ARGS=--serve adds the console"
	@echo "make test        run the tests"
	@echo "make lint        check style, types and the direction of imports"
	@echo "make test-kafka  test replicas and SASL on Apache Kafka; needs a JDK and Maven"
	@echo "make test-engines  test on Trino, Spark, MySQL and PgBouncer; needs micromamba and apt"
	@echo "make test-wheel  install the wheel into a new environment and run the demo there"
	@echo "make test-image  follow each Dockerfile in a new environment, and run the Action there"
	@echo "make test-versions  scan with the lowest versions declared; resolve beside DataHub's extras"
	@echo "make test-model  try the Navigator with a small language model; needs micromamba"
	@echo "make bench       measure speed and memory beside other tools"

# If `make test` has installed DataHub's MCP server, the demo goes through the real proxy.
MCP_SERVER_BIN := $(abspath $(lastword $(wildcard .tools/mcp-server-datahub-*/bin)))
demo: $(INSTALLED)
	@PATH="$$PATH$(if $(MCP_SERVER_BIN),:$(MCP_SERVER_BIN))" $(BIN)/datahub-freshness demo $(ARGS)

test: $(INSTALLED_DEV)
	@$(BIN)/python -m scripts.postgres_binaries
	@$(BIN)/python -m scripts.mariadb_binaries
	@$(BIN)/python -m scripts.deployment_tools
	@$(BIN)/python -m scripts.chromium_binary
	@$(BIN)/python -m scripts.oldest_model
	@$(BIN)/python -m scripts.upstream_server
	@$(BIN)/python -m scripts.warehouse_tools
	$(BIN)/pytest --numprocesses auto --dist worksteal $(ARGS)

lint: $(INSTALLED_DEV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-kafka: $(INSTALLED_DEV)
	@$(BIN)/python -m scripts.kafka_jars
	$(BIN)/pytest -m kafka tests/kafka $(ARGS)

.PHONY: test-engines
test-engines: $(INSTALLED_DEV)
	@$(BIN)/python -m scripts.postgres_binaries
	@$(BIN)/python -m scripts.engine_binaries
	$(BIN)/pytest -m engines --numprocesses 2 --dist loadgroup tests/databases $(ARGS)

test-wheel: | $(BIN)/pip
	$(BIN)/python scripts/check_install.py $(ARGS)

test-image: $(INSTALLED_DEV)
	$(BIN)/python -m scripts.check_image

test-versions: $(INSTALLED_DEV)
	$(BIN)/python -m scripts.check_versions

.PHONY: test-model
test-model: $(INSTALLED_DEV)
	$(BIN)/python -m benchmarks navigator $(ARGS)

bench: $(INSTALLED_DEV)
	@$(BIN)/python -m scripts.postgres_binaries
	@$(BIN)/python -m scripts.upstream_server
	$(BIN)/python -m benchmarks $(ARGS)

$(INSTALLED): pyproject.toml | $(BIN)/pip
	@echo "Installing into .venv. The first time takes a minute or two."
	@$(BIN)/pip install --quiet --editable ".[web]"
	@touch $@

$(INSTALLED_DEV): pyproject.toml | $(BIN)/pip
	@echo "Installing into .venv, with the development tools. The first time takes a minute or two."
	@$(BIN)/pip install --quiet --editable ".[dev]"
	@touch $@ $(INSTALLED)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
	  echo "Python 3.11 or later is needed, and '$(PYTHON)' is older or missing." >&2; \
	  echo "Name a newer one: make $(MAKECMDGOALS) PYTHON=python3.12" >&2; \
	  exit 1; }
	$(PYTHON) -m venv .venv
