PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/python -m pytest

.PHONY: demo world ui install install-dev test test-rest test-slow test-browser test-install test-faults test-cluster test-compatibility lint format docs examples bench stack constraints

demo: install  ## Publish the bundled AWS catalogue and print the country table
	@$(BIN)/compute-assets demo

# Before July 2023 the archive has few of Google's zones, which would leave little to compare like for like.
WORLD_FROM ?= 2023-07-01
SITE ?= site

# A step that fails does not stop the later ones, and days that are already published are skipped.
world: install  ## Publish a month-by-month history, today and the context, with no keys, and write the site
	@failed=; step() { printf '\n== %s\n' "$$1" >&2; shift; $(BIN)/compute-assets "$$@" || \
		case $$? in 1) failed="$$failed $$1";; *) exit 1;; esac; }; \
	step "1 of 4: a snapshot for each month since $(WORLD_FROM)" backfill --from $(WORLD_FROM) --to $$(date -u +%F) --every month; \
	step "2 of 4: today" run; \
	step "3 of 4: capacity, energy and population" context; \
	step "4 of 4: the site" site --out "$(SITE)"; \
	if [ -n "$$failed" ]; then echo "Not finished:$$failed. Run 'make world' again: it goes on from here." >&2; exit 1; fi; \
	echo "Done. Open $(SITE)/index.html in a browser." >&2

ui: install  ## Open Dagster at http://127.0.0.1:3000
	@$(BIN)/compute-assets ui

test: install-dev  ## The quick suite
	$(PYTEST) -n 2 --dist loadfile

test-rest: install-dev  ## Every other suite
	$(PYTEST) -m 'slow or browser or install or faults or cluster or compatibility' -n 2 --dist loadfile --no-loadscope-reorder --durations 20

test-slow: install-dev
	$(PYTEST) -m slow -n 2 --dist loadfile

test-install test-faults test-compatibility: test-%: install-dev
	$(PYTEST) -m $* -n 2 --dist worksteal compute_assets_tests/$*

test-browser test-cluster: test-%: install-dev
	$(PYTEST) -m $*

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

format: install-dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

docs: install  ## Write the manual's reference pages from the code
	$(BIN)/python -m tools.reference

examples: install-dev  ## Run the manual's examples, and write what they print into it
	REWRITE_EXAMPLES=1 $(PYTEST) -m slow compute_assets_tests/manual

bench: install-dev
	@$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python .venv/plain
	@$(INSTALL) . --python .venv/plain/bin/python
	$(BIN)/python -m benchmarks $(BENCH)

stack: install-dev  ## Start PostgreSQL, Redis, S3, two workers and the UI on this machine
	$(BIN)/python deploy/stack.py

constraints: $(BIN)/uv  ## Pin the newest versions that pyproject.toml allows
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --upgrade --no-header --no-annotate -o constraints.txt

install: .venv/.installed
install-dev: .venv/.installed-dev

# Python compiles what it imports, once. To compile all of the SDKs at install would take minutes.
unexport PYTHONDONTWRITEBYTECODE
INSTALL := $(BIN)/uv pip install --quiet --constraint constraints.txt --editable

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/uv
	@echo "Installing into .venv (a few minutes the first time) ..." >&2
	@$(INSTALL) . --python $(BIN)/python
	@touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/uv
	@echo "Installing into .venv, with the test tools (a few minutes the first time) ..." >&2
	@$(INSTALL) ".[dev]" --python $(BIN)/python
	@touch $@ .venv/.installed

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed. Try: make PYTHON=python3.11")'
	@if command -v uv >/dev/null; then \
		uv venv --quiet --seed --allow-existing --python $(PYTHON) .venv && ln -s "$$(command -v uv)" $@; \
	else \
		$(PYTHON) -m venv .venv && $(BIN)/python -m pip install --quiet --disable-pip-version-check uv; \
	fi
