PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test quick lowest lint benchmark

demo: .venv/.installed
	$(BIN)/dasuite demo $(ARGS)

test: .venv/.installed-dev
	$(BIN)/pytest --numprocesses=logical --maxprocesses=4 --dist=loadfile \
		--no-loadscope-reorder $(ARGS)

QUICK := config corpora extending honest_records metrics scan scikit_learn search statistics tables
quick: .venv/.installed-dev
	$(BIN)/pytest --numprocesses=logical --maxprocesses=4 $(QUICK:%=tests/test_%.py) $(ARGS)

# Tests the lowest versions that pyproject.toml allows, in a separate environment. Only PyTorch
# stays as it is in .venv, for the reason given below. The last step adds the tools for testing.
LOWEST ?= .venv/lowest
lowest: | $(BIN)/uv
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/python -m pip install --quiet --no-compile torch==2.13.0
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(LOWEST) --resolution lowest-direct \
		--editable ".[dask,face,speech,text]" torch==2.13.0
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(LOWEST) --editable ".[dev]"
	$(LOWEST)/bin/pytest $(ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

benchmark: .venv/.installed-dev
	$(BIN)/python experiments/benchmarks/run.py $(ARGS)

# uv installs the 3 GB of libraries in a fraction of pip's time.
$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

INSTALL = $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable

.venv/.installed: pyproject.toml | $(BIN)/uv
	$(INSTALL) .
	touch $@

# The tests need no GPU. pip takes a CPU build of PyTorch wherever its configuration offers one,
# while uv ignores that configuration and would download 3 GB of CUDA. uv then keeps what pip chose.
.venv/.installed-dev: pyproject.toml | $(BIN)/uv
	$(BIN)/python -m pip install --quiet --no-compile torch==2.13.0
	$(INSTALL) ".[dev]"
	touch $@ .venv/.installed
