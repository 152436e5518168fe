PYTHON ?= python3
BIN := .venv/bin

.PHONY: reports lab test test-all test-lowest wheels lint bench publish pins

# The three experiments; or others, as in: make reports ARGS="all --data my_faces"
reports: .venv/has-run
	$(BIN)/facepca run $(ARGS)

# JupyterLab saves outputs, and so faces, into notebooks: it gets a copy that git ignores.
lab: .venv/has-lab
	$(BIN)/facepca lab work $(ARGS)

# One BLAS thread each, or the test processes would fight over the cores.
PYTEST = OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -n auto

test: .venv/has-dev
	$(PYTEST) --dist loadfile -m "not slow" $(ARGS)

# Also the tests that start kernels, browsers and commands.
test-all: .venv/has-dev
	$(PYTEST) --dist loadgroup $(ARGS)

# Every notebook, on the lowest versions that pyproject.toml declares.
test-lowest: .venv/has-lowest
	.venv/lowest/bin/python -m pytest tests/lowest.py $(ARGS)

# pip would compile a package that has no wheel, slowly and in silence.
wheels: .venv/has-dev
	for system in aarch64-apple-darwin x86_64-apple-darwin x86_64-pc-windows-msvc; do \
		for python in 3.11 3.12 3.13 3.14; do \
			echo "$$system, Python $$python" && \
			MACOSX_DEPLOYMENT_TARGET=14.0 $(BIN)/uv pip install --quiet --dry-run --only-binary :all: \
				--python $(BIN)/python --target .venv/nowhere --python-platform $$system --python-version $$python \
				-c constraints.txt -r pyproject.toml --extra photos --extra matlab --extra lab || exit 1; \
		done; \
	done

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/has-dev
	$(BIN)/python -m benchmarks $(ARGS)

publish: .venv/has-dev
	out=$$(mktemp -d) && $(BIN)/facepca run all --out "$$out" && \
		FACEPCA_PUBLISHED="$$out" $(BIN)/python -m pytest -q -m "not slow" tests/product/test_headline_figures.py && \
		mkdir -p reports/published && rm -f reports/published/*.html reports/published/*.json && \
		cp "$$out"/*.html "$$out"/*.json reports/published/ && rm -r "$$out"

# Each Python gets the newest versions that support it.
pins: .venv/has-dev
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--upgrade --no-annotate --custom-compile-command "make pins" -q -o constraints.txt

$(BIN)/pip:
	@$(PYTHON) -c "import sys; sys.version_info >= (3, 11) or sys.exit('facepca needs Python 3.11 or later: make PYTHON=python3.11')"
	$(PYTHON) -m venv .venv

$(BIN)/uv: | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt uv

# uv installs in half of pip's time. But only pip reads pip's settings, such as a mirror's address.
install = @echo "Installing facepca and its packages into .venv"; \
	$(BIN)/uv pip install --quiet --python $(BIN)/python -c constraints.txt -e "$(PACKAGE)" $(1) \
	|| { echo "uv could not install the packages. Trying pip, which takes a little longer." && \
		$(BIN)/pip install --quiet -c constraints.txt -e "$(PACKAGE)"; }

# It compiles no bytecode unless asked to. A first run compiles the part that it needs, and must keep it.
unexport PYTHONDONTWRITEBYTECODE

.venv/has-run: PACKAGE = .[photos,matlab]
.venv/has-run: pyproject.toml constraints.txt | $(BIN)/uv
	$(call install)
	touch $@

.venv/has-lab .venv/has-dev: PACKAGE = .[photos,matlab,$*]
.venv/has-lab .venv/has-dev: .venv/has-%: pyproject.toml constraints.txt | $(BIN)/uv
	$(call install,--compile-bytecode)
	touch $@ .venv/has-run

LOWEST = --quiet -c .venv/lowest/pins.txt -e ".[photos,matlab]" pytest hypothesis
.venv/has-lowest: pyproject.toml | $(BIN)/uv
	$(PYTHON) -m venv --clear --without-pip .venv/lowest
	sed -n '/^dependencies/,/^matlab/s/[^"]*"\(.*\)>=\([^",]*\).*/\1==\2/p' pyproject.toml > .venv/lowest/pins.txt
	$(BIN)/uv pip install --python .venv/lowest/bin/python $(LOWEST) \
		|| $(BIN)/pip --python .venv/lowest/bin/python install $(LOWEST)
	touch $@
