# Needs only make and Python 3.11 or later. uv is installed into .tools if it is missing.
UV := $(shell command -v uv 2>/dev/null || echo .tools/bin/uv)
TASK ?= blocks:20

.PHONY: run test lint

run: | $(UV)
	$(UV) run --no-dev asprl train $(TASK) $(OPTIONS)

test: | $(UV)
	$(UV) run pytest -n auto --dist worksteal

lint: | $(UV)
	$(UV) run ruff check .
	$(UV) run ruff format --check .
	$(UV) run mypy -p asprl
	$(UV) run lint-imports

.tools/bin/uv:
	python3 -m venv .tools
	.tools/bin/pip install --quiet uv
