PYTHON ?= python3
BIN := .venv/bin
ifeq ($(OS),Windows_NT)
BIN := .venv/Scripts
endif

.PHONY: demo test test-slow lint compiled browser

demo: .venv/installed
	$(BIN)/amble evolve

test:
	$(MAKE) -j2 .venv/installed-dev browser
	$(MAKE) -j2 lint compiled
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile -m "not slow"

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Or each test process would compile the same kernels.
compiled: .venv/installed-dev
	$(BIN)/amble render voxel-walker --width 160 -o .venv/compiled.png

test-slow: .venv/installed-dev
	$(BIN)/pytest -q -m slow

# The report's tests skip without Chromium. As root on Debian, such as in a container, install it.
browser:
	@if ! command -v chromedriver >/dev/null && [ "$$(id -u)" = 0 ] && [ -f /etc/debian_version ]; \
	then apt-get update -qq && apt-get install -y -qq chromium chromium-driver >/dev/null; fi

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --no-compile --editable ".[dev]"
	touch $@
