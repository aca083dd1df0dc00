# PYTHON only installs uv. uv then finds or downloads the version in .python-version.
PYTHON ?= python3
UV := $(or $(shell command -v uv),.cache/uv/bin/uv)
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: run test bench wheel

run: .venv/installed
	.venv/bin/dvc repro

test: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/lint-imports --no-cache
	.venv/bin/mypy
	OMP_NUM_THREADS=1 .venv/bin/pytest --numprocesses 2 --dist loadfile

bench: .venv/installed .cache/peers/installed
	.venv/bin/python -m benchmarks $(ARGS)

wheel: .venv/installed
	.venv/bin/hatchling build --target wheel

# From the root directory, where pyenv does not apply .python-version to PYTHON.
.cache/uv/bin/uv:
	cd / && $(PYTHON) -m venv --clear "$(CURDIR)/.cache/uv"
	.cache/uv/bin/pip install --quiet uv

# The stamp file is written last, so an environment that a failed install left is rebuilt.
.venv/installed: pyproject.toml constraints.txt .python-version | $(UV)
	"$(UV)" venv --quiet --clear --force .venv
	"$(UV)" pip install --quiet --python .venv --compile-bytecode --constraint constraints.txt --editable '.[dev]'
	touch $@

.cache/peers/installed: benchmarks/peers/requirements.txt constraints.txt | $(UV)
	"$(UV)" venv --quiet --clear --force .cache/peers
	"$(UV)" pip install --quiet --python .cache/peers --constraint constraints.txt --requirement $<
	"$(UV)" pip install --quiet --python .cache/peers --no-deps joeynmt==2.3.0
	touch $@
