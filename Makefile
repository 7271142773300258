# CORES is a number or "all". CONFIG adds config keys: make paper CORES=8 CONFIG="data_dir=../data seeds=3"
CORES ?= all
CONFIG ?=
PYTHON ?= python3
VENV ?= .venv
PINS ?= envs/constraints.txt

BIN := $(VENV)/bin
SNAKEMAKE := $(BIN)/snakemake --cores $(CORES)
PIP := $(BIN)/pip install --disable-pip-version-check $(PINS:%=--constraint %)
KEYS := $(if $(CONFIG),--config $(CONFIG))

.PHONY: results findings paper record test test-oldest test-newest docs tutorials schema lint pytest bench setup dev

results: setup
	$(SNAKEMAKE) $(KEYS)

findings: setup
	$(SNAKEMAKE) findings

# A dataset that fails does not stop the others.
paper: setup
	$(SNAKEMAKE) --keep-going --configfile config/paper.yaml $(KEYS)

# Adds what the committed record lacks, one dataset at a time, so that an interruption leaves whole datasets.
STUDY ?= replication
DATASETS ?=
comma := ,
record: setup
	$(BIN)/pulab record config/$(STUDY).yaml --cores $(CORES) --config $(CONFIG) $(if $(DATASETS),"datasets=[$(subst $() ,$(comma),$(DATASETS))]")

test: lint pytest

# Every dependency at its lower bound in pyproject.toml.
test-oldest:
	$(MAKE) pytest VENV=.venv-oldest PINS=.venv-oldest/pins.txt

%/pins.txt: pyproject.toml
	mkdir -p $*
	sed -n 's/^    "\([^>]*\)>=\([0-9.]*\).*/\1==\2/p' $< > $@

# Every dependency at its newest release: make test-newest PYTHON=python3.14
test-newest:
	$(MAKE) pytest VENV=.venv-newest PINS=

docs: dev
	$(BIN)/mkdocs build --strict
	@echo Open site/index.html

# After a change of a tutorial or of what it prints: writes its outputs, its plots and its notebook.
tutorials: dev
	WRITE_TUTORIALS=1 $(BIN)/pytest tests/test_tutorials.py

# After a change of the config's keys or their docstrings.
schema: setup
	$(BIN)/python workflow/schemas/write.py

lint: dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/numpydoc lint $$(find src/pulab -name '*.py')
	$(BIN)/mypy
	$(BIN)/lint-imports

# Each job of each test imports pulab, so it is compiled first. Threads that spin would starve the other tests.
pytest: dev
	$(BIN)/python -m compileall -q src
	OMP_WAIT_POLICY=PASSIVE OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

bench: setup
	$(BIN)/python benchmarks/steps.py

setup: $(VENV)/.installed

# Also the tools for the tests and the manual.
dev: $(VENV)/.dev

$(VENV)/.installed: pyproject.toml $(PINS)
	@$(PYTHON) envs/make_venv.py $(VENV) $(if $(filter envs/constraints.txt,$(PINS)),--pinned)
	$(PIP) --editable .
	@$(BIN)/python -m pulab._support.boosting
	touch $@

$(VENV)/.dev: $(VENV)/.installed
	$(PIP) --editable ".[dev]"
	touch $@
