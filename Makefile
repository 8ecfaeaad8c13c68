PYTHON ?= python3
TORCH ?= torch==2.13.0
ROUNDS ?= 20
BIN := .venv/bin
INSTALLED := .venv/installed
CPP := $(wildcard engine/core/* engine/bindings/*)
JOBS := $(shell getconf _NPROCESSORS_ONLN)

.PHONY: install demo test test-slow lint format check-native

install: $(INSTALLED)

# Python files are used where they lie. A change to the core builds it again.
$(INSTALLED): pyproject.toml CMakeLists.txt $(CPP)
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --disable-pip-version-check --editable '.[cluster,dev,nets,train]' $(TORCH)
	touch $@

demo: install
	$(BIN)/rackmill run demo --out demo --local

build/triton: tests/install_triton.sh
	tests/install_triton.sh $(PYTHON) $@
	touch $@

test: install build/triton
	$(BIN)/pytest --numprocesses 2 --dist worksteal

test-slow: install
	$(BIN)/pytest -m slow --numprocesses 2

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/clang-format --dry-run --Werror $(CPP) tests/native/*
	$(BIN)/mypy
	$(BIN)/lint-imports

format: install
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	$(BIN)/clang-format -i $(CPP) tests/native/*

# Runs each build of the core under the address and undefined-behaviour sanitizers.
check-native: install
	$(BIN)/cmake -G "Unix Makefiles" -S . -B build/check -DRACKMILL_CHECK=ON -DPython_EXECUTABLE=$(abspath $(BIN)/python)
	$(BIN)/cmake --build build/check --target selfchecks --parallel $(JOBS) -- --quiet
	for check in build/check/selfcheck_*; do $$check $(ROUNDS) || exit 1; done
