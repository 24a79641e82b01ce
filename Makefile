PYTHON ?= python3
JOBS ?= auto
BIN := $(CURDIR)/.venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python
export PATH := $(BIN):$(PATH):$(CURDIR)/.tools/bin
# Without bytecode on disk, each of the many processes that tests start would compile rwt anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint wheel-check bench servers

# The first command needs all the kernels of the others, so they are compiled once.
demo: .venv/base.done
	$(BIN)/python examples/make_graphs.py build/demo
	cd build/demo && $(BIN)/rwt index graphs karate.csv les_miserables.csv -o graphs.rwtc
	cd build/demo && $(BIN)/rwt compare karate.csv les_miserables.csv
	cd build/demo && $(BIN)/rwt search graphs.rwtc graphs/ba_1.csv --top 5

# The tests' processes fill the cores already, so NumPy's threads would only spin.
test: .venv/dev.done servers
	$(BIN)/python -m tests.warm_up
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses $(JOBS) $(ARGS)

lint: .venv/dev.done
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel-check: .venv/dev.done
	scripts/check-wheel

bench: .venv/bench.done servers
	$(BIN)/python -m benchmarks $(ARGS)

servers:
	scripts/get-servers

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/base.done: pyproject.toml | $(BIN)/uv
	$(INSTALL) --compile-bytecode --editable .
	touch $@

.venv/dev.done: pyproject.toml | $(BIN)/uv
	$(INSTALL) --editable '.[dev]'
	touch $@

# karateclub pins old releases of NumPy and networkx, and runs on the current ones.
.venv/bench.done: pyproject.toml | $(BIN)/uv
	$(INSTALL) --compile-bytecode --editable '.[bench]'
	$(INSTALL) --no-deps karateclub
	touch $@
