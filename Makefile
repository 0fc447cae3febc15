VENV := $(CURDIR)/.venv
BIN := $(VENV)/bin
CONDA := $(shell command -v micromamba || command -v mamba || command -v conda)
PYTHON ?= python3
PROFILE ?= starter
# Two chapters of a larger profile might not fit in memory together.
JOBS ?= $(if $(filter starter,$(PROFILE)),2,1)
ENVIRONMENT ?= environment.yml
READY := .venv/.ready-$(notdir $(ENVIRONMENT))
SUPPORTED := import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))
REMEDY := install one and name it, as in make PYTHON=python3.12, or put micromamba, mamba or conda on the PATH

.PHONY: book read test quick lab setup

book: setup
	"$(BIN)/stylelib" run --profile "$(PROFILE)" --jobs "$(JOBS)"
	"$(BIN)/stylelib" book --profile "$(PROFILE)"

read: setup
	"$(BIN)/stylelib" book --published

quick: ONLY := -m "not slow"
test quick: setup
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	@# Tests spend their time on imports and small batches, so two of one thread beat one of two.
	OMP_NUM_THREADS=1 "$(BIN)/pytest" --numprocesses 2 --dist loadfile $(ONLY)

lab: setup
	PATH="$(BIN):$$PATH" "$(BIN)/jupyter" lab notebooks

setup: $(READY)

# conda-forge's bert-score, which the tests compare with, is too old. So pip always has the last word.
$(READY): $(ENVIRONMENT) pyproject.toml
ifneq ($(CONDA),)
	rm -rf "$(VENV)"
	CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true "$(CONDA)" env create --prefix "$(VENV)" --file "$(ENVIRONMENT)"
else ifneq ($(ENVIRONMENT),environment.yml)
	$(error $(ENVIRONMENT) needs a conda tool: put micromamba, mamba or conda on the PATH)
else
	@# An environment is kept only if it has pip and a supported Python.
	@if ! "$(BIN)/python" -c 'import pip; $(SUPPORTED)' 2> /dev/null; then \
		"$(PYTHON)" -c '$(SUPPORTED)' || { echo "$(PYTHON) is not Python 3.11 to 3.13: $(REMEDY)." >&2; exit 1; }; \
		"$(PYTHON)" -m venv --clear "$(VENV)"; \
	fi
endif
	"$(BIN)/python" -m pip install --root-user-action=ignore --editable ".[dev]"
	touch $@
