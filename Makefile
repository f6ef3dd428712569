# Every target first creates .venv from requirements.txt, when that is needed.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
PORT_OPTION := $(if $(PORT),--port $(PORT))
CLASS := $(if $(SEED),--seed $(SEED)) $(if $(URL),--url '$(URL)')
# The matrices are small, so BLAS threads would only compete with the other processes. Three of those keep two
# cores busy, because tests also wait for frames, kernels and time limits.
# Linux would also hand each of NumPy's temporary arrays back to the system, and clear its pages for the next.
KEEP_MEMORY := MALLOC_TRIM_THRESHOLD_=268435456 MALLOC_MMAP_THRESHOLD_=33554432
PYTEST := OPENBLAS_NUM_THREADS=1 $(KEEP_MEMORY) $(BIN)/python -m pytest --numprocesses 3
CORE := $(addprefix tests/,problems policies exact sampled diagnosis test_examples.py test_published.py) README.md

.PHONY: help book serve watch lab pdf course check test lint benchmark pins

help:
	@echo "make book       build the book in _build/html (URL=its future address, SEED=0)"
	@echo "make serve      build the book and serve it to this computer (PORT=8000)"
	@echo "make watch      serve the book, and rebuild it on each save"
	@echo "make lab        open the chapters in JupyterLab, from notebooks/ (PORT=8888)"
	@echo "make pdf        build the book and print _build/html/pgtheory.pdf"
	@echo "make course     write the lab and the homework to handouts/ (SEED=0)"
	@echo "make check      run the tests of the core: problems, policies, solvers, samplers and checkers"
	@echo "make test       run all tests (ARGS='-k riccati' chooses among them)"
	@echo "make lint       check the Python and the JavaScript; needs Node.js"
	@echo "make benchmark  print the speed ratios"
	@echo "make pins       bring requirements.txt into line with pyproject.toml"

$(READY): requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed. Name one with: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --requirement requirements.txt
	$(BIN)/python -m pip install --no-deps --editable .
	touch $@

book: OPTIONS :=
serve: OPTIONS := --serve $(PORT_OPTION)
watch: OPTIONS := --watch $(PORT_OPTION)
pdf: OPTIONS := --pdf
book serve watch pdf: $(READY)
	$(BIN)/python -m pgtheory book _build/html $(OPTIONS) $(CLASS)

lab: $(READY)
	$(BIN)/python -m pgtheory lab notebooks $(PORT_OPTION) $(ARGS)

course: $(READY)
	$(BIN)/python -m pgtheory course handouts $(CLASS)

check: $(READY)
	$(PYTEST) $(CORE) $(ARGS)

test: $(READY)
	$(PYTEST) $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm install --no-package-lock --no-audit --no-fund
	npm run lint

benchmark: $(READY)
	$(BIN)/python -m benchmarks

pins: $(READY)
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate --all-extras \
		pyproject.toml --output-file requirements.txt
