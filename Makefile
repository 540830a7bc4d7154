# Each target sets up what it needs in .venv, with PYTHON (3.11 or 3.13) and the newest bpy for it.
# BLENDER_VERSION=4.2, 4.5, 5.0 or 5.2 picks that bpy instead, in an environment of its own.
PYTHON ?= python3
BLENDER_VERSION ?=
VENV := .venv$(if $(BLENDER_VERSION),-$(BLENDER_VERSION))
BIN := $(VENV)/bin

.PHONY: demo test test-all test-window test-thorough lint zip benchmark

demo: $(VENV)/ready
	$(BIN)/raylens demo -o raylens-demo

test: $(VENV)/ready
	$(BIN)/pytest -q $(ARGS)

test-all:
	for version in 4.2 4.5 5.0 5.2; do $(MAKE) test BLENDER_VERSION=$$version || exit; done

test-window:
	$(PYTHON) tests/window/run.py $(ARGS)

test-thorough: $(VENV)/ready
	RAYLENS_THOROUGH=1 $(BIN)/pytest -q tests/core/test_watertight.py tests/core/test_properties.py
	$(BIN)/python tools/break_core.py

lint: $(VENV)/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

zip: $(VENV)/ready
	$(BIN)/python tools/build_extension.py dist

benchmark: $(VENV)/ready
	$(BIN)/pip install --quiet --editable ".[benchmark]"
	$(BIN)/python -m benchmarks $(ARGS)

$(VENV)/ready: pyproject.toml tools/make_environment.py
	$(PYTHON) tools/make_environment.py $(VENV) $(BLENDER_VERSION)
	touch $@
