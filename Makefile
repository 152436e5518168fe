PYTHON ?= python3
BIN := .venv/bin

.PHONY: reports lab test lint bench publish pins

# The three experiments; or others, as in: make reports ARGS="all --data my_faces"
reports: .venv/has-run
	$(BIN)/facepca run $(ARGS)

# JupyterLab saves outputs, and so faces, into notebooks: it gets a copy that git ignores.
lab: .venv/has-lab
	$(BIN)/facepca init work
	$(BIN)/jupyter lab work --LabApp.news_url=None \
		--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate $(ARGS)

test: .venv/has-dev
	$(BIN)/python -m pytest $(ARGS)

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/has-dev
	$(BIN)/python -m benchmarks $(ARGS)

publish: .venv/has-run
	out=$$(mktemp -d) && $(BIN)/facepca run all --out "$$out" && \
		mkdir -p reports/published && rm -f reports/published/*.html reports/published/*.json && \
		cp "$$out"/*.html "$$out"/*.json reports/published/ && rm -r "$$out"

# Needs uv. One set of versions serves every Python and platform.
pins:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--fork-strategy fewest --no-annotate --custom-compile-command "make pins" -q -o constraints.txt

$(BIN)/pip:
	@$(PYTHON) -c "import sys; sys.version_info >= (3, 11) or sys.exit('facepca needs Python 3.11 or later: make PYTHON=python3.11')"
	$(PYTHON) -m venv .venv

.venv/has-run: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

.venv/has-lab .venv/has-dev: .venv/has-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e ".[$*]"
	touch $@ .venv/has-run
