# CORES is a number or "all". CONFIG adds config keys: make paper CORES=8 CONFIG="data_dir=../data seeds=3"
CORES ?= all
CONFIG ?=
PYTHON ?= python3

BIN := .venv/bin
SNAKEMAKE := $(BIN)/snakemake --cores $(CORES)
KEYS := $(if $(CONFIG),--config $(CONFIG))

.PHONY: results findings paper record test lint pytest bench setup

results: setup
	$(SNAKEMAKE) $(KEYS)

findings: setup
	$(SNAKEMAKE) findings

paper: setup
	$(SNAKEMAKE) --configfile config/paper.yaml $(KEYS)

# Adds what the committed record lacks, one dataset at a time, so that an interruption leaves whole datasets.
STUDY ?= replication
DATASETS ?=
comma := ,
record: setup
	$(BIN)/pulab record config/$(STUDY).yaml --cores $(CORES) --config $(CONFIG) $(if $(DATASETS),"datasets=[$(subst $() ,$(comma),$(DATASETS))]")

test: lint pytest

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Each job of each test imports pulab, so it is compiled first. Threads that spin would starve the other tests.
pytest: setup
	$(BIN)/python -m compileall -q src
	OMP_WAIT_POLICY=PASSIVE OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

bench: setup
	$(BIN)/python benchmarks/steps.py

setup: .venv/.installed

.venv/.installed: pyproject.toml envs/constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --disable-pip-version-check --constraint envs/constraints.txt --editable ".[dev]"
	touch $@
