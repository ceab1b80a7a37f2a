PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

.PHONY: run test test-slow lint install-all

run: .venv/.installed
	$(BIN)/kedro run --pipeline=ensemble

test: .venv/.installed
	$(PYTEST)

test-slow: .venv/.installed-all
	$(PYTEST) -m slow

lint: .venv/.installed-all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

install-all: .venv/.installed-all

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[test]"
	touch $@

.venv/.installed-all: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[dev,neural,transformers,korean,dask]"
	PIP_CONSTRAINT=$(CURDIR)/constraints.txt $(BIN)/python scripts/install_gensim.py
	touch $@ .venv/.installed
