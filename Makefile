PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed
# As many columns as the site's code box shows without scrolling.
NOTEBOOKS := --config 'line-length = 79' --config 'format.exclude = []' chapters/*.ipynb
# A file's tests share their pages and kernels, so each file goes whole to one worker.
PYTEST := $(BIN)/pytest -n auto --dist loadfile --no-loadscope-reorder
export PATH := $(CURDIR)/$(BIN):$(PATH)
# Notebooks and tests run one to a core, and would be slower with threads of their own.
book test-site test-sources quick: export OMP_NUM_THREADS = 1
# They start Python hundreds of times, and each start would compile the packages anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: book lab edit pdf test test-site test-sources quick lint bench clean

# The old site goes first, so that no dropped page or figure is published with the new one.
book: $(READY)
	rm -rf _build/html _build/published-workbook
	$(BIN)/jupyter-book build . --warningiserror --nitpick --keep-going

# For students: the chapters without solutions. Work already in ./workbook is kept.
# The lab starts inside it, so its terminals do. Their shell is named, or it could be a login shell,
# which forgets the PATH to `mlecourse`.
lab: $(READY)
	$(BIN)/mlecourse workbook workbook
	cd workbook && ../$(BIN)/jupyter lab --LabApp.default_url=/lab/tree/README.md \
		--LabApp.app_settings_dir=../booktools/lab \
		--ServerApp.terminado_settings="{'shell_command': ['$${SHELL:-sh}']}"

# For authors: the sources, with their solutions.
edit: $(READY)
	$(BIN)/jupyter lab chapters

pdf: book
	$(BIN)/python -m booktools.pdf _build/html _build/mlecourse.pdf

# Side by side, since only the browser tests need wait for the build.
test: $(READY)
	$(MAKE) --jobs=3 --keep-going lint test-site test-sources

test-site: book
	$(PYTEST) tests/browser

test-sources: $(READY)
	$(PYTEST) --ignore tests/browser

# The tests that start no kernel or browser, and need no build.
quick: lint
	$(PYTEST) tests/symbolic tests/statistics tests/test_check.py \
		tests/test_notebooks.py tests/test_own_data.py tests/test_reference_pages.py

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/ruff check $(NOTEBOOKS)
	$(BIN)/ruff format --check $(NOTEBOOKS)
	$(BIN)/mypy

bench: $(READY)
	$(BIN)/python -m benchmarks

clean:
	rm -rf _build

$(READY): requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))' || { \
		echo "mlecourse needs Python 3.11 to 3.14, but $(PYTHON) is: $$($(PYTHON) --version 2>&1)"; \
		echo "Name another, for example: make $(MAKECMDGOALS) PYTHON=python3.12"; \
		exit 1; }
	@echo "Installing the packages in .venv, which can take a few minutes."
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements.txt
	if test -e .git; then git config diff.notebook.textconv "$(BIN)/python booktools/notebook_text.py"; fi
	touch $@
