# `make run` serves and `make test` tests; both install what they need first.

LIBRARIES := sqlite3 libmicrohttpd jansson libcurl gnutls glib-2.0 yaml-0.1 expat zlib libzstd liblz4 snappy thrift_c_glib
PARTS := base schema storage catalog crawler engine definitions pipeline monitor server cli
SOURCES := $(sort $(wildcard $(PARTS:=/*.c) $(PARTS:=/*/*.c)))
LIBRARY_SOURCES := $(filter-out cli/main.c,$(SOURCES))
MIGRATIONS := $(sort $(wildcard migrations/*.sql))
CONSOLE_FILES := $(shell find server/console -regex '.*\.\(html\|css\|svg\|js\)')
EMBEDDED := build/migrations.c build/console_files.c
UNIT_TESTS := $(patsubst %.c,build/sanitized/%,$(wildcard tests/unit/*_test.c))
DRIVERS := $(patsubst %.c,build/sanitized/%,$(wildcard tests/drivers/*.c))
FUZZ_TARGETS ?= $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_SUPPORT := tests/fuzz/support/stage.c tests/fuzz/support/job_text.c
REPLAYS := $(FUZZ_TARGETS:%=build/sanitized/tests/fuzz/%_fuzz)
UNIT_SUPPORT := $(filter-out %_test.c,$(wildcard tests/unit/*.c))

# pkg-config is asked late and once, because `make run` may have to install it first.
system_includes = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $1))
INCLUDES = $(eval INCLUDES := -I. -D_GNU_SOURCE $(call system_includes,$(LIBRARIES)))$(INCLUDES)
LDLIBS = $(shell pkg-config --libs $(LIBRARIES)) -lbz2 -lm
CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong
STRICT := -std=c11 -pthread -fno-strict-aliasing -Wall -Wextra -Werror -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
# With this sanitizer GCC inlines less, and doubts values that it proves set in the other builds.
WATCH_THREADS := -O1 -g -fsanitize=thread -Wno-maybe-uninitialized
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

objects = $(patsubst %.c,build/$1/%.o,$2)

build/skep: $(call objects,release,$(SOURCES) $(EMBEDDED)) | build/python
	@echo "link $@"
	@$(CC) $(STRICT) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

build/python build/sanitized/python:
	@mkdir -p $(@D)
	@ln -sfnr engine/spark/python $@

build/bench/%: build/release/bench/%.o
	@mkdir -p $(@D)
	@$(CC) $(STRICT) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(shell pkg-config --libs glib-2.0 sqlite3)

build/bench/crawl_floor: $(call objects,release,bench/crawl_floor.c $(filter base/% storage/%,$(SOURCES)))
	@mkdir -p $(@D)
	@$(CC) $(STRICT) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

build/sanitized/skep: build/sanitized/cli/main.o build/sanitized/libskep.a | build/sanitized/python
	@$(CC) $(STRICT) $(SANITIZE) -o $@ $^ $(LDLIBS)

build/threads/skep: $(call objects,threads,$(SOURCES) $(EMBEDDED) tests/soak/glib_sync.c)
	@$(CC) $(STRICT) $(WATCH_THREADS) -o $@ $^ $(LDLIBS) \
		$$(sed -En 's/^WRAP\([^,]*, (\w+).*/-Wl,--wrap=\1/p' tests/soak/glib_sync.c)
	@ln -sf ../libduckdb.so $(@D)

build/sanitized/libskep.a: $(call objects,sanitized,$(LIBRARY_SOURCES) $(EMBEDDED))
	@rm -f $@ && $(AR) rcs $@ $^

build/sanitized/tests/unit/%_test: build/sanitized/tests/unit/%_test.o $(call objects,sanitized,$(UNIT_SUPPORT)) \
		build/sanitized/libskep.a
	@$(CC) $(STRICT) $(SANITIZE) -o $@ $^ $(LDLIBS) $(shell pkg-config --libs cmocka)

build/fuzz/libskep.a: $(call objects,fuzz,$(LIBRARY_SOURCES) $(EMBEDDED))
	@rm -f $@ && $(AR) rcs $@ $^

build/fuzz/tests/fuzz/%_fuzz: build/fuzz/tests/fuzz/%_fuzz.o \
		$(call objects,fuzz,$(FUZZ_SUPPORT) tests/fuzz/support/confine.c) build/fuzz/libskep.a
	@clang $(STRICT) $(SANITIZE) -fsanitize=fuzzer -Wl,--wrap=child_run -o $@ $^ $(LDLIBS)

build/sanitized/tests/fuzz/%_fuzz: build/sanitized/tests/fuzz/%_fuzz.o \
		$(call objects,sanitized,$(FUZZ_SUPPORT) tests/fuzz/support/replay.c) build/sanitized/libskep.a
	@$(CC) $(STRICT) $(SANITIZE) -Wl,--wrap=child_run -o $@ $^ $(LDLIBS)

# Clang takes a variable that is only cleaned up for an unused one, and lacks the macro by which arenas get red zones.
build/fuzz/%.o: %.c
	@echo "compile $< (fuzz)"
	@mkdir -p $(@D)
	@clang $(STRICT) -Wno-missing-field-initializers -Wno-unused-variable -Wno-string-concatenation $(INCLUDES) \
		-D__SANITIZE_ADDRESS__ $(SANITIZE) -fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<

$(DRIVERS): %: %.o build/sanitized/libskep.a
	@$(CC) $(STRICT) $(SANITIZE) -o $@ $^ $(LDLIBS)

build/release/%.o: %.c
	@echo "compile $<"
	@mkdir -p $(@D)
	@$(CC) $(STRICT) $(INCLUDES) $(CFLAGS) -MMD -MP -c -o $@ $<

build/sanitized/%.o: %.c
	@echo "compile $< (sanitized)"
	@mkdir -p $(@D)
	@$(CC) $(STRICT) $(INCLUDES) $(SANITIZE) -MMD -MP -c -o $@ $<

build/threads/%.o: %.c
	@echo "compile $< (threads)"
	@mkdir -p $(@D)
	@$(CC) $(STRICT) $(INCLUDES) $(WATCH_THREADS) -MMD -MP -c -o $@ $<

# The stamp depends on the file's headers, so a second `make lint` looks only at what changed.
build/tidy/%.ok: %.c .clang-tidy
	@echo "clang-tidy $<"
	@mkdir -p $(@D)
	@$(CC) $(INCLUDES) -MM -MP -MT $@ -MF $(@:.ok=.d) $<
	@clang-tidy --quiet $< -- -std=c11 -fno-caret-diagnostics $(INCLUDES)
	@touch $@

build/migrations.c: $(MIGRATIONS)
build/console_files.c: $(CONSOLE_FILES)
$(EMBEDDED): build/%.c: scripts/embed-files
	@mkdir -p $(@D)
	@scripts/embed-files $* $(sort $(filter-out scripts/%,$^)) >$@

-include $(shell find build -name '*.d' 2>/dev/null)
