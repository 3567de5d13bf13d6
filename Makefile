# Needs only Python 3.11 or later. Everything is installed into .venv.
# With Java 17 and Maven, the tests run on Apache Kafka; without them, on Tansu.

# gensim, which builds class models, has no wheel past 3.13, so those versions come first.
PYTHON ?= $(shell for p in python3 python3.13 python3.12 python3.11; do \
	$$p -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' 2>/dev/null && echo $$p && exit; \
	done; echo python3)
VENV ?= .venv
# Test files that run at once. Most tests wait for a server, so it may exceed the cores.
JOBS ?= 4
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: demo test lint

demo: $(VENV)/.demo
	@exec $(BIN)/streamclust demo

# The source and the engine are compiled first, or each process that the tests start would do it again.
# Files start in the order that tests/conftest.py gives them.
test: $(VENV)/.dev
	@$(BIN)/python -m compileall -q streamclust
	@$(BIN)/streamclust cluster streamclust/service/demo/sample.jsonl --query Barsukbank >/dev/null
	@$(BIN)/python -c 'from streamclust.service.rehearsal import Analyzer, rehearse; rehearse(Analyzer.load())'
	$(BIN)/pytest -ra -n $(JOBS) --dist loadfile --no-loadscope-reorder

lint: $(VENV)/.dev
	$(BIN)/ruff check . .ci
	$(BIN)/ruff format --check . .ci
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("streamclust needs Python 3.11 or later; name one with PYTHON=...")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.demo: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing into $(VENV). The first time, this takes a minute or two."
	@$(INSTALL) -e .
	@touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing into $(VENV), with the tools for tests. The first time, this takes a few minutes."
	@$(INSTALL) -e '.[dev]'
	@touch $@
