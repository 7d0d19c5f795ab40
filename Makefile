PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test lint

demo: .venv/installed-test
	$(BIN)/minigan train cgan --steps 5000

test: .venv/installed-test
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 4

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

.venv/installed-%: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
