# `make run` serves and `make test` tests; both install what they need first.

.DEFAULT_GOAL := all
include scripts/build.mk tests/build.mk

PARALLEL := --no-print-directory -j$(shell nproc)

TOOLS := $(abspath $(or $(SKEP_TOOLS),.tools))
project_files = $(wildcard $(shell git ls-files --cached --others --exclude-standard $1))
C_FILES = $(call project_files,'*.c' '*.h')
TYPED_PYTHON = $(call project_files,'bench/*.py' 'scripts/*.py' 'tests/support/*.py' 'engine/spark/python/*.py' \
	'tests/fuzz/*.py' 'tests/soak/*.py')
SHELL_SCRIPTS = $(shell grep -lE '^\#!.*\b(ba)?sh$$' $(call project_files,.ci scripts packaging bench examples tests))

.PHONY: all install uninstall deb run demo test unit replay interop console-tests hive-tests bench fuzz soak \
	soak-threads lint format clean
.SECONDARY:

all:
	@scripts/install-packages build
	@$(MAKE) $(PARALLEL) build/skep

run: all
	@scripts/install-duckdb || echo "Serving without DuckDB: jobs fail until scripts/install-duckdb succeeds." >&2
	@exec build/skep serve

PREFIX ?= /usr/local
install uninstall: export PREFIX := $(PREFIX)

install: all
	@scripts/install-duckdb
	@scripts/install-files install

uninstall:
	@scripts/install-files uninstall

deb: all
	@scripts/install-packages deb
	@scripts/install-duckdb
	@scripts/build-deb

demo: all
	@scripts/install-duckdb
	@rm -rf build/demo
	@examples/clickstream/demo build/demo

test:
	@scripts/install-packages test
	@scripts/install-tools test
	@scripts/install-duckdb
	@$(MAKE) $(PARALLEL) build/skep $(DRIVERS) unit replay
	@$(TOOLS)/test/bin/python -m pytest -q --numprocesses 4 --dist loadfile tests/e2e $(PYTEST_ARGS)

unit: $(UNIT_TESTS)
	@for test in $^; do $$test || exit; done

# Gives each fuzz target the samples, and every input that once broke it.
replay: $(REPLAYS)
	@for target in $(FUZZ_TARGETS); do build/sanitized/tests/fuzz/$${target}_fuzz tests/samples/*.* \
		$$(find tests/fuzz -path "*/found/$$target-*") >build/replay.log 2>&1 || { tail -60 build/replay.log; exit 1; }; done

interop: all
	@scripts/install-packages interop
	@scripts/install-tools interop trino awscli jdk airflow terraform litestream
	@scripts/install-prometheus
	@scripts/install-duckdb
	@$(TOOLS)/interop/bin/python -m pytest -q tests/interop --ignore tests/interop/console $(PYTEST_ARGS)

# Their environment has no Spark, so they do without the conftest.py files above them.
console-tests: all
	@scripts/install-packages console
	@scripts/install-tools browser
	@scripts/install-duckdb
	@$(TOOLS)/browser/bin/python -m pytest -q --confcutdir tests/interop/console tests/interop/console $(PYTEST_ARGS)

# Only the tables go to standard output. BENCH_ARGS=--help lists the options.
bench:
	@scripts/install-packages bench
	@scripts/install-tools interop trino litestream
	@scripts/install-duckdb
	@$(MAKE) $(PARALLEL) build/skep build/bench/replay build/bench/floor build/bench/crawl_floor >&2
	@PYTHONPATH=tests $(TOOLS)/interop/bin/python bench/run.py $(BENCH_ARGS)

# Each target runs for FUZZ_SECONDS, from its seeds and what it found before. What breaks it is left in build/fuzz.
# Leaks are looked for at the end alone: a look while a thread starts or ends finds false ones.
FUZZ_SECONDS ?= 30
fuzz: all
	@scripts/install-packages fuzz
	@scripts/install-tools test
	@$(MAKE) $(PARALLEL) $(FUZZ_TARGETS:%=build/fuzz/tests/fuzz/%_fuzz)
	@PYTHONPATH=tests $(TOOLS)/test/bin/python tests/fuzz/seeds.py build/fuzz/corpus
	@for target in $(FUZZ_TARGETS); do echo "fuzz $$target" && mkdir -p build/fuzz/corpus/$$target && \
		build/fuzz/tests/fuzz/$${target}_fuzz -max_total_time=$(FUZZ_SECONDS) -timeout=10 -verbosity=0 -print_funcs=0 \
		-close_fd_mask=2 -detect_leaks=0 -artifact_prefix=build/fuzz/$$target- \
		build/fuzz/corpus/$$target tests/samples || exit; done

# SOAK_ARGS=--help lists the options.
soak: all
	@scripts/install-tools test
	@scripts/install-duckdb
	@PYTHONPATH=tests $(TOOLS)/test/bin/python -m soak.run $(SOAK_ARGS)

soak-threads: all
	@scripts/install-tools test
	@scripts/install-duckdb
	@$(MAKE) $(PARALLEL) build/threads/skep
	@SKEP=build/threads/skep PYTHONPATH=tests $(TOOLS)/test/bin/python -m soak.run --threads $(SOAK_ARGS)

hive-tests: all
	@scripts/install-packages interop
	@scripts/install-tools test
	@$(TOOLS)/test/bin/python -m pytest -q -s tests/hive $(PYTEST_ARGS)

lint:
	@scripts/install-packages lint
	@scripts/install-tools lint javascript
	scripts/check-imports
	@echo clang-format && clang-format --dry-run --Werror $(C_FILES)
	$(TOOLS)/lint/bin/ruff check --quiet
	$(TOOLS)/lint/bin/ruff format --quiet --diff
	@echo mypy && $(TOOLS)/lint/bin/mypy $(TYPED_PYTHON)
	cd server/console && $(TOOLS)/javascript/bin/biome ci --error-on-warnings
	$(TOOLS)/javascript/bin/node $(TOOLS)/javascript/lib/node_modules/typescript/bin/tsc --project server/console
	shellcheck $(SHELL_SCRIPTS)
	@$(MAKE) $(PARALLEL) --keep-going --output-sync $(patsubst %.c,build/tidy/%.ok,$(filter %.c,$(C_FILES)))

format:
	@scripts/install-packages lint
	@scripts/install-tools lint javascript
	@clang-format -i $(C_FILES)
	@$(TOOLS)/lint/bin/ruff check --quiet --fix-only
	@$(TOOLS)/lint/bin/ruff format --quiet
	@cd server/console && $(TOOLS)/javascript/bin/biome check --write

clean:
	rm -rf build
