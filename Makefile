PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-all test-model lint lock

demo: .venv/installed
	@$(BIN)/assay demo

# Tests start many processes, and where Python may not write bytecode each would compile the source anew.
test: lint
	$(BIN)/python -m compileall -q src
	$(BIN)/pytest -q -n auto

test-all: test .venv/postgres/bin/postgres
	$(BIN)/pytest -q -n auto -m 'external and not real_model'

test-model: .venv/installed
	sh tests/real_model/set_up.sh .venv/model
	ASSAY_TEST_MODEL_DIR=.venv/model $(BIN)/pytest -q -s -m real_model

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock:
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install -q -e '.[dev]'
	$(BIN)/pip freeze --exclude-editable > requirements.lock

.venv/postgres/bin/postgres: | .venv/installed
	micromamba create -y -q -p $(CURDIR)/.venv/postgres -c conda-forge postgresql pgvector

.venv/installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q --disable-pip-version-check -c requirements.lock -e '.[dev]'
	@touch $@
