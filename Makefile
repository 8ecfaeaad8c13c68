PYTHON ?= python3
TORCH ?= torch==2.13.0
ROUNDS ?= 10
BUILDS ?= native portable
BIN := .venv/bin
INSTALLED := .venv/installed
CPP := engine/cpu.cpp $(wildcard engine/core/*.h engine/*/core/*.h engine/*/core/*/*)
GAMES := scrabble chess

# The tests start hundreds of processes, and each would otherwise compile its imports again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test test-slow lint format check-native gpu-figures

install: $(INSTALLED)

# Python files are used where they lie. A change to the core builds it again, and its type stub.
$(INSTALLED): pyproject.toml CMakeLists.txt $(CPP)
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --disable-pip-version-check --editable '.[cluster,dev,nets,play,train]' $(TORCH)
	$(BIN)/python -m nanobind.stubgen -q -m engine.scrabble._core_portable -O engine/scrabble
	$(BIN)/python -m nanobind.stubgen -q -m engine.chess._chess_portable -O engine/chess
	touch $@

demo: install
	$(BIN)/rackmill run quick --out quick --local

build/triton: tests/support/install_triton.sh
	tests/support/install_triton.sh $(PYTHON) $@
	touch $@

test: install build/triton
	$(BIN)/pytest --numprocesses 2 --dist worksteal

test-slow: install check-native
	$(BIN)/pytest -m slow --numprocesses 2 --dist worksteal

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

# Each game's core under the address and undefined-behaviour sanitizers, for any CPU and for this one.
build/selfcheck-%: GAME = $(firstword $(subst -, ,$*))
build/selfcheck-%: SOURCES = $(filter-out engine/$(GAME)/core/bindings/%,$(wildcard engine/$(GAME)/core/*/*.cpp))
build/selfcheck-%: $(wildcard tests/native/*) $(CPP)
	mkdir -p build
	$(CXX) -std=c++20 -O1 -g1 -pthread -Wall -Wextra -Wshadow -Werror -D_GLIBCXX_ASSERTIONS \
		-fsanitize=address,undefined -fno-sanitize-recover=all $(if $(filter %-native,$*),-march=native) \
		-Iengine/core -Iengine/$(GAME)/core $(addprefix -include ,$(SOURCES)) tests/native/$(GAME).cpp -o $@

check-native: $(foreach game,$(GAMES),$(addprefix build/selfcheck-$(game)-,$(BUILDS)))
	for check in $^; do $$check $(ROUNDS) || exit 1; done

# For a machine that has the libraries and no network, so it builds with those that are there.
# FIGURES takes the parts and options of benchmarks/gpu_figures.py.
gpu-figures: build/offline
	PYTHONPATH=$(CURDIR)/build/offline:$(CURDIR) $(PYTHON) -P -m benchmarks.gpu_figures $(FIGURES)

build/offline: $(CPP) $(shell find rackmill cluster trainer workers labelers schemas engine -name '*.py' -o -name '*.toml')
	$(PYTHON) -m pip install --quiet --no-index --no-deps --no-build-isolation --upgrade --target $@ \
		--config-settings build-dir=build/offline-core .
	touch $@
