# Needs only Python 3.11 to 3.14: on a later one, pip would have to compile PyStemmer.
# Choose one with: make run PYTHON=python3.12
PYTHON ?= $(shell for p in python3 python3.14 python3.13 python3.12 python3.11 python; do \
	$$p -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))' 2>/dev/null && echo $$p && break; done)
VENV ?= .venv
BIN = $(VENV)/bin
INSTALL = $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: run test test-n8n bench fuzz lint format translations lock

# A DATABASE_URL in a developer's shell is most likely another project's.
run: $(VENV)/run.installed
	@DATABASE_URL= exec $(BIN)/python manage.py serve --demo $(ARGS)

test: $(VENV)/dev.installed
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 $(ARGS)

test-n8n: $(VENV)/dev.installed
	$(BIN)/python -m pytest -m n8n tests/n8n $(ARGS)

bench: $(VENV)/dev.installed
	$(BIN)/python -m tests.benchmarks $(ARGS)

fuzz: $(VENV)/dev.installed
	$(INSTALL) atheris
	$(BIN)/python -m tests.fuzz $(ARGS)

lint: $(VENV)/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-logo
	$(BIN)/mypy
	DJANGO_SETTINGS_MODULE=tests.settings $(BIN)/python -m django makemigrations --check --dry-run

format: $(VENV)/dev.installed
	$(BIN)/ruff check --fix --quiet .
	$(BIN)/ruff format .

# Needs gettext. The compiled catalogue is committed, so that an install from a git URL has it.
translations: $(VENV)/dev.installed
	DJANGO_SETTINGS_MODULE=tests.settings $(BIN)/python -m django makemessages --locale pt_BR \
		--no-location --no-wrap --no-obsolete --ignore tests --ignore node_modules
	msgfmt --statistics --output-file $(CATALOGUE).mo $(CATALOGUE).po
CATALOGUE = memory/locale/pt_BR/LC_MESSAGES/django

# Pins what pyproject.toml asks for. Add ARGS=--upgrade to move to newer releases.
lock: $(BIN)/python
	$(INSTALL) uv
	$(BIN)/uv pip compile $(LOCK) pyproject.toml --output-file requirements/run.txt $(ARGS)
	$(BIN)/uv pip compile $(LOCK) pyproject.toml --group dev --output-file requirements/dev.txt $(ARGS)
LOCK = --quiet --universal --python-version 3.11 --no-header --no-annotate

$(BIN)/python:
	@test -n "$(PYTHON)" || { echo "Python 3.11 to 3.14 was not found. Install one, or name another with PYTHON=, which needs a C compiler."; exit 1; }
	@$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }

$(VENV)/%.installed: requirements/%.txt | $(BIN)/python
	@echo "Installing $< into $(VENV)…"
	@$(INSTALL) --no-deps --requirement $<
	@printf '#!/bin/sh\nexec "%s" "%s" "$$@"\n' "$(abspath $(BIN))/python" "$(CURDIR)/manage.py" > $(BIN)/tembory
	@chmod +x $(BIN)/tembory
	@touch $@
