PYTHON ?= python3
TORCH ?= torch==2.13.0
ROUNDS ?= 10
BUILDS ?= native portable
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --no-compile --disable-pip-version-check
# Python files are used where they lie, and the cores are put beside them.
EDITABLE := --no-build-isolation --config-settings wheel.cmake=false \
	--config-settings editable.mode=inplace --editable
DEMO_LIBRARIES := click filelock numpy pyarrow pydantic rich safetensors tensorboard webencodings \
	"backports.zstd; python_version < '3.14'"
CPP := engine/cpu.cpp $(wildcard engine/core/*.h engine/*/core/*.h engine/*/core/*/*)
GAMES := scrabble chess

# The libraries are installed while the cores compile.
MAKEFLAGS += --jobs $(shell getconf _NPROCESSORS_ONLN) --no-print-directory
# The tests start hundreds of processes, and each would otherwise compile its imports again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install dev demo run-quick test test-slow lint format check-native gpu-figures

install: .venv/has-all-libraries build/cores/this-cpu

dev: .venv/has-dev-tools build/cores/stubs

demo: run-quick .venv/has-bytecode

run-quick: .venv/has-demo-libraries build/cores/this-cpu
	$(BIN)/rackmill run quick --out quick --local

# Python compiles these modules on one core when they are first imported, so that is done early.
.venv/has-bytecode: .venv/has-demo-libraries | build/cores/this-cpu
	@$(BIN)/python -c 'import torch._dynamo, torch.utils.tensorboard'
	@touch $@

.venv/bin/pip:
	@echo "Making .venv"
	@$(PYTHON) -m venv .venv

.venv/has-build-tools: | .venv/bin/pip
	@$(PIP) --no-deps 'cmake>=3.18' 'nanobind>=2.9'
	@touch $@

.venv/has-demo-libraries: | .venv/bin/pip
	@echo "Installing torch, and the other libraries that the demo needs"
	@$(PIP) $(TORCH) $(DEMO_LIBRARIES) 'scikit-build-core>=0.10'
	@$(PIP) --no-deps $(EDITABLE) .
	@touch $@

.venv/has-all-libraries: .venv/has-demo-libraries pyproject.toml
	@echo "Installing Ray, ONNX and the other libraries"
	@$(PIP) $(EDITABLE) '.[cluster,nets,play,train]' $(TORCH)
	@touch $@

.venv/has-dev-tools: .venv/has-all-libraries
	@echo "Installing the tools for tests and lint"
	@$(PIP) $(EDITABLE) '.[cluster,dev,nets,play,train]' $(TORCH)
	@touch $@

# The tests compare the builds for each kind of CPU. Everyone else needs only this machine's.
build/cores/every-cpu: build/cores/this-cpu
build/cores/this-cpu build/cores/every-cpu: CMakeLists.txt $(CPP) | .venv/has-build-tools
	@$(BIN)/cmake -S . -B $(@D) --log-level=WARNING -DPython_EXECUTABLE=$(CURDIR)/$(BIN)/python \
		-DEVERY_CPU=$(if $(filter %/every-cpu,$@),ON,OFF) $(CMAKE_OPTIONS)
	+@$(BIN)/cmake --build $(@D)
	@$(BIN)/cmake --install $(@D) --prefix . >/dev/null
	@touch $@

build/cores/stubs: build/cores/every-cpu
	$(BIN)/python -m nanobind.stubgen -q -i . -m engine.scrabble._core_portable -O engine/scrabble
	$(BIN)/python -m nanobind.stubgen -q -i . -m engine.chess._chess_portable -O engine/chess
	@touch $@

build/triton: tests/support/install_triton.sh
	tests/support/install_triton.sh $(PYTHON) $@
	touch $@

test: dev build/triton
	$(BIN)/pytest --numprocesses 2 --dist worksteal

test-slow: dev check-native
	$(BIN)/pytest -m slow --numprocesses 2 --dist worksteal

lint: dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/clang-format --dry-run --Werror $(CPP) tests/native/*
	$(BIN)/mypy
	$(BIN)/lint-imports

format: dev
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
		--config-settings build-dir=build/offline-core --config-settings cmake.define.EVERY_CPU=OFF .
	touch $@
