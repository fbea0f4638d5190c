PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# The tests start many processes, and each would compile all that it imports again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint docs clean

demo: $(VENV)/.installed
	$(BIN)/commdetect detect karate

test: $(VENV)/.installed-dev
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto --dist worksteal

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# It runs the tutorials. Any warning fails it, and a broken link is one.
docs: $(VENV)/.installed-docs
	rm -rf docs/_build
	$(BIN)/sphinx-build -M html docs docs/_build --fail-on-warning --quiet --jobs auto
	@echo "Open docs/_build/html/index.html"

clean:
	rm -rf $(VENV) dist docs/_build docs/generated

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@ $(VENV)/.installed
