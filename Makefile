PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
START := EMBEDFLOW_VENV=$(VENV) $(PYTHON) start.py

.PHONY: install demo test lint bench wheel-check constraints

install demo:
	$(START) $@

test:
	$(START) test $(ARGS)

lint:
	$(START) install dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# make bench ARGS="path/to/corpus --only pipeline,vectors"
bench:
	$(START) install bench
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m benchmarks $(ARGS)

wheel-check:
	$(START) install dev
	$(BIN)/python .ci/check_platforms.py
	$(BIN)/python .ci/check_wheel.py

constraints:
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header \
		--no-annotate pyproject.toml --output-file constraints.txt
