# How the programs that check skep are made: tests, fuzzers, benchmarks, and skep itself under sanitizers.

LIBRARY_SOURCES := $(filter-out cli/main.c,$(SOURCES))
UNIT_TESTS := $(patsubst %.c,build/sanitized/%,$(wildcard tests/unit/*_test.c))
DRIVERS := $(patsubst %.c,build/sanitized/%,$(wildcard tests/drivers/*.c))
FUZZ_TARGETS ?= $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_SUPPORT := tests/fuzz/support/stage.c tests/fuzz/support/job_text.c
REPLAYS := $(FUZZ_TARGETS:%=build/sanitized/tests/fuzz/%_fuzz)
UNIT_SUPPORT := $(filter-out %_test.c,$(wildcard tests/unit/*.c))

SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
# With this sanitizer GCC inlines less, and doubts values that it proves set in the other builds.
WATCH_THREADS := -O1 -g -fsanitize=thread -Wno-maybe-uninitialized

build/bench/%: build/release/bench/%.o
	@mkdir -p $(@D)
	@$(CC) $(STRICT) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(shell pkg-config --libs glib-2.0 sqlite3)

build/bench/crawl_floor: $(call objects,release,bench/crawl_floor.c $(filter base/% storage/%,$(SOURCES)))
	@mkdir -p $(@D)
	@$(CC) $(STRICT) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

build/sanitized/skep: build/sanitized/cli/main.o build/sanitized/libskep.a | build/sanitized/python
	@$(CC) $(STRICT) $(SANITIZE) -o $@ $^ $(LDLIBS)
	@ln -sf ../libduckdb.so $(@D)

build/threads/skep: $(call objects,threads,$(SOURCES) $(EMBEDDED) tests/soak/glib_sync.c)
	@$(CC) $(STRICT) $(WATCH_THREADS) -o $@ $^ $(LDLIBS) \
		$$(sed -En 's/^WRAP\([^,]*, (\w+).*/-Wl,--wrap=\1/p' tests/soak/glib_sync.c)
	@ln -sf ../libduckdb.so $(@D)

build/sanitized/libskep.a: $(call objects,sanitized,$(LIBRARY_SOURCES) $(EMBEDDED))
build/fuzz/libskep.a: $(call objects,fuzz,$(LIBRARY_SOURCES) $(EMBEDDED))
build/sanitized/libskep.a build/fuzz/libskep.a:
	@rm -f $@ && $(AR) rcs $@ $^

build/sanitized/tests/unit/%_test: build/sanitized/tests/unit/%_test.o $(call objects,sanitized,$(UNIT_SUPPORT)) \
		build/sanitized/libskep.a
	@$(CC) $(STRICT) $(SANITIZE) -o $@ $^ $(LDLIBS) $(shell pkg-config --libs cmocka)

build/fuzz/tests/fuzz/%_fuzz: build/fuzz/tests/fuzz/%_fuzz.o \
		$(call objects,fuzz,$(FUZZ_SUPPORT) tests/fuzz/support/confine.c) build/fuzz/libskep.a
	@clang $(STRICT) $(SANITIZE) -fsanitize=fuzzer -Wl,--wrap=child_run -o $@ $^ $(LDLIBS)

build/sanitized/tests/fuzz/%_fuzz: build/sanitized/tests/fuzz/%_fuzz.o \
		$(call objects,sanitized,$(FUZZ_SUPPORT) tests/fuzz/support/replay.c) build/sanitized/libskep.a
	@$(CC) $(STRICT) $(SANITIZE) -Wl,--wrap=child_run -o $@ $^ $(LDLIBS)

# Clang takes a variable that is only cleaned up for an unused one. `make lint` uses these too, so the fuzzers build.
CLANG_STRICT := $(STRICT) -Wno-missing-field-initializers -Wno-unused-variable -Wno-string-concatenation

# Clang lacks the macro by which arenas get red zones.
build/fuzz/%.o: %.c
	@echo "compile $< (fuzz)"
	@mkdir -p $(@D)
	@clang $(CLANG_STRICT) $(INCLUDES) -D__SANITIZE_ADDRESS__ $(SANITIZE) -fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<

$(DRIVERS): %: %.o build/sanitized/libskep.a
	@$(CC) $(STRICT) $(SANITIZE) -o $@ $^ $(LDLIBS)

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
	@clang-tidy --quiet $< -- $(CLANG_STRICT) -fno-caret-diagnostics $(INCLUDES)
	@touch $@
