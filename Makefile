PYTHON ?= python3
BIN := .venv/bin

TRIAL ?= ../shared/data/trial/good
POPULATION ?= ../shared/data/train

.PHONY: demo test lint bench backbones

demo: .venv/train
	$(BIN)/trilatch-lab demo

test: lint backbones
	$(BIN)/pip install --quiet --no-deps picamera2==0.3.38  # only its source is read; it runs only on a Pi
	$(BIN)/pytest -n auto --dist worksteal

lint: .venv/test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports
	$(BIN)/mypy

bench: backbones
	$(BIN)/train-and-export --out build/bundle --backbones build/backbones
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m tests.benchmarks.speed build/bundle $(TRIAL) $(POPULATION)

# For tests and benchmarks only; see docs/backbones.md.
backbones: .venv/test
	$(BIN)/python tests/fill_backbones.py build/backbones

# A file in .venv marks each extra as installed.
.venv/train .venv/test: .venv/%: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
