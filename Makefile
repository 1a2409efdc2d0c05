# `make compare` and `make test` set up all that they need. LINUX picks a series or a tree.

PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

ifdef LINUX
export STRATA_LINUX := $(LINUX)
endif

.PHONY: compare results card test test-all slow hooks smoke planted debug configs selftests system
.PHONY: arm64 large soak lint setup

compare: setup
	$(BIN)/strata compare

BENCH_OPTIONS = $(if $(TRACES),--traces "$(TRACES)") $(if $(OUT),--out "$(OUT)")

results: setup
	$(BIN)/python -m bench results $(BENCH_OPTIONS) $(if $(TIER),--tier $(TIER))

card: setup
	$(BIN)/python -m bench card $(BENCH_OPTIONS) $(if $(SINCE),--since "$(SINCE)") \
		$(if $(WITHOUT),--without "$(WITHOUT)") $(CASES)

test: lint
	$(BIN)/strata build
	$(BIN)/pytest -n auto --dist worksteal

test-all:
	$(MAKE) test
	$(MAKE) slow
	$(MAKE) smoke
	$(MAKE) debug
	$(MAKE) planted
	$(MAKE) hooks LINUX=6.18
	$(MAKE) hooks LINUX=6.12
	$(MAKE) arm64

slow hooks smoke planted: setup
	$(BIN)/strata build
	$(BIN)/pytest -n auto --dist worksteal -m $@

debug: setup
	$(BIN)/strata build --debug
	$(BIN)/pytest -n auto --dist worksteal -m debug

# Each size of page, and a CPU with hardware access flags and one without.
arm64: setup
	sh -c "$$($(BIN)/strata doctor --arch arm64 --install-command)"
	$(call on,arm64,cortex-a35,tests/guest)
	$(call on,arm64-16k,neoverse-n1,tests/guest)
	$(call on,arm64,neoverse-n1,tests/guest -k 'aging or interfaces')

on = export STRATA_ARCH=$(1) STRATA_CPU=$(2) && $(BIN)/strata build && \
	$(BIN)/pytest -n auto --dist worksteal $(3) && \
	$(BIN)/pytest -n auto -m smoke -k 'app-switch or fio'

configs large selftests system: setup
	$(BIN)/pytest -rsP -m $@

soak: setup
	$(BIN)/python -m soak $(if $(MINUTES),--minutes $(MINUTES)) $(if $(SEED),--seed $(SEED)) \
		$(if $(ROUND_MINUTES),--round-minutes $(ROUND_MINUTES)) --out "$(or $(OUT),results)/soak"

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-logo
	$(BIN)/mypy

setup: $(VENV)/installed
	@command=$$($(BIN)/strata doctor --install-command) && if [ -n "$$command" ]; then \
		echo "Installing missing system packages: $$command"; sh -c "$$command"; fi
	@$(BIN)/strata doctor

$(VENV)/installed: pyproject.toml
	@if ! $(PYTHON) -c 'import ensurepip' 2>/dev/null; then \
		sudo=$$([ "$$(id -u)" = 0 ] || echo sudo); \
		command="$$sudo apt-get update && $$sudo apt-get install -y python3-venv"; \
		echo "Installing Python's venv module: $$command"; sh -c "$$command"; fi
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
