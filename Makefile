PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint backbones

demo: .venv/train
	$(BIN)/trilatch-lab demo

test: lint backbones
	$(BIN)/pytest -n auto --dist worksteal

lint: .venv/test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports
	$(BIN)/mypy

# For tests and benchmarks only; see docs/backbones.md.
backbones: .venv/test
	$(BIN)/python tests/fill_backbones.py build/backbones

# A file in .venv marks each extra as installed.
.venv/train .venv/test: .venv/%: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
