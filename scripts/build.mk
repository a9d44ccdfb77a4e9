# How build/skep is made from its sources.

LIBRARIES := sqlite3 libmicrohttpd jansson libcurl gnutls glib-2.0 yaml-0.1 expat zlib libzstd liblz4 snappy thrift_c_glib
PARTS := base schema storage catalog crawler engine definitions pipeline monitor server cli
SOURCES := $(sort $(wildcard $(PARTS:=/*.c) $(PARTS:=/*/*.c)))
MIGRATIONS := $(sort $(wildcard migrations/*.sql))
CONSOLE_FILES := $(shell find server/console -regex '.*\.\(html\|css\|svg\|js\)')
EMBEDDED := build/migrations.c build/console_files.c

# pkg-config is asked late and once, because `make run` may have to install it first.
system_includes = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $1))
INCLUDES = $(eval INCLUDES := -I. -D_GNU_SOURCE $(call system_includes,$(LIBRARIES)))$(INCLUDES)
LDLIBS = $(shell pkg-config --libs $(LIBRARIES)) -lbz2 -lm
CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong
STRICT := -std=c11 -pthread -fno-strict-aliasing -Wall -Wextra -Werror -Wshadow -Wformat-security \
	-Wstrict-prototypes -Wmissing-prototypes -Wvla

objects = $(patsubst %.c,build/$1/%.o,$2)

build/skep: $(call objects,release,$(SOURCES) $(EMBEDDED)) | build/python
	@echo "link $@"
	@$(CC) $(STRICT) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

build/python build/sanitized/python:
	@mkdir -p $(@D)
	@ln -sfnr engine/spark/python $@

build/release/%.o: %.c
	@echo "compile $<"
	@mkdir -p $(@D)
	@$(CC) $(STRICT) $(INCLUDES) $(CFLAGS) -MMD -MP -c -o $@ $<

build/migrations.c: $(MIGRATIONS)
build/console_files.c: $(CONSOLE_FILES)
$(EMBEDDED): build/%.c: scripts/embed-files
	@mkdir -p $(@D)
	@scripts/embed-files $* $(sort $(filter-out scripts/%,$^)) >$@

-include $(shell find build -name '*.d' 2>/dev/null)
