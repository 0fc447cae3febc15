VENV := $(CURDIR)/.venv
BIN := $(VENV)/bin
CONDA := $(shell command -v micromamba || command -v mamba || command -v conda)
PYTHON ?= python3
PROFILE ?= starter

.PHONY: book read test lab setup

book: setup
	"$(BIN)/stylelib" run --profile "$(PROFILE)"
	"$(BIN)/stylelib" book --profile "$(PROFILE)"

read: setup
	"$(BIN)/stylelib" book --published

test: setup
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	@# Tests spend their time on imports and small batches, so two of one thread beat one of two.
	OMP_NUM_THREADS=1 "$(BIN)/pytest" --numprocesses 2 --dist loadfile

lab: setup
	PATH="$(BIN):$$PATH" "$(BIN)/jupyter" lab notebooks

setup: .venv/.ready

# conda-forge's bert-score, which the tests compare with, is too old. So pip always has the last word.
.venv/.ready: environment.yml pyproject.toml
ifneq ($(CONDA),)
	rm -rf "$(VENV)"
	CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true "$(CONDA)" env create --prefix "$(VENV)" --file environment.yml
else
	test -x "$(BIN)/python" || "$(PYTHON)" -m venv "$(VENV)"
endif
	"$(BIN)/python" -m pip install --root-user-action=ignore --editable ".[dev]"
	touch $@
