# make            builds $(BUILD)/syscollapse
# make test       runs the tests; SANITIZE=address,undefined builds them apart, with sanitizers
# make lint       runs the formatter's check, the linters and the type checker
# make bench      measures speed and memory (docs/performance.md)
# make install    honours PREFIX and DESTDIR
# None of these installs a package. They name what is missing.

VERSION := 0.1.0

PREFIX ?= /usr/local
CFLAGS ?= -O2 -g -fno-plt
# Debian's Python packages belong to this interpreter, whatever comes first on PATH.
PYTHON ?= /usr/bin/python3

comma := ,
BUILD ?= build$(if $(SANITIZE),/$(subst $(comma),-,$(SANITIZE)))

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla
LANGUAGE := -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Isrc -DSYSCOLLAPSE_VERSION='"$(VERSION)"'
SANITIZERS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(if $(WERROR),-Werror) $(SANITIZERS) -pthread $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) $(SANITIZERS) -pthread $(CFLAGS) $(LDFLAGS)
LIBRARIES := -liberty -lunwind-generic -ldw -lelf -ltraceevent -ldeflate -lsqlite3 -ljansson -lzstd -lz
AVX2_FLAGS := -mavx2 -mpopcnt

ALL_SOURCES := $(sort $(shell find src -name '*.c'))
IS_X86_64 := $(filter x86_64-%,$(shell $(CC) -dumpmachine))
SOURCES := $(if $(IS_X86_64),$(ALL_SOURCES),$(filter-out %_avx2.c,$(ALL_SOURCES)))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
CORE_OBJECTS := $(filter-out $(BUILD)/src/cli/%,$(OBJECTS))

UNIT_SOURCES := $(wildcard tests/unit/*.c)
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(filter-out tests/unit/test_%,$(UNIT_SOURCES)))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(filter tests/unit/test_%,$(UNIT_SOURCES)))

.PHONY: all test unit-test e2e-test lint format bench install uninstall clean
.PHONY: packages-build packages-test packages-lint packages-bench
.SECONDARY:

all: $(BUILD)/syscollapse

packages-build packages-test packages-lint packages-bench: packages-%:
	@CC='$(CC) $(CPPFLAGS)' PYTHON='$(PYTHON)' scripts/packages check $*

$(BUILD)/syscollapse: $(OBJECTS)
	$(LINK) -o $@ $^ $(LIBRARIES) $(LDLIBS)

$(BUILD)/src/%.o: src/%.c Makefile | packages-build
	@mkdir -p $(@D)
	$(COMPILE) -Wconversion $(if $(filter %_avx2.c,$<),$(AVX2_FLAGS)) -MMD -MP -c -o $@ $<

PAGE := src/output/flame/page
$(BUILD)/src/output/flame/html.o: $(wildcard $(PAGE)/*)

$(BUILD)/tests/%.o: tests/%.c Makefile | packages-test
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

$(UNIT_TESTS): %: %.o $(UNIT_SUPPORT) $(CORE_OBJECTS)
	$(LINK) -o $@ $^ $(LIBRARIES) -lcmocka $(LDLIBS)

test: unit-test e2e-test

unit-test: $(UNIT_TESTS)
	@for test in $^; do $$test || exit; done

e2e-test: $(BUILD)/syscollapse | packages-test
	LSAN_OPTIONS=suppressions=$(abspath tests/known-leaks.txt):print_suppressions=0 \
		SYSCOLLAPSE=$(abspath $<) $(PYTHON) -m pytest $(PYTEST_FLAGS)

C_FILES := $(sort $(shell find src tests -name '*.[ch]'))
SHELL_SCRIPTS := .ci/run scripts/demo scripts/make-fixtures scripts/packages scripts/test
TIDY_TARGETS := $(addprefix tidy/,$(SOURCES) $(filter tests/%.c,$(C_FILES)))

lint: $(TIDY_TARGETS) | packages-lint
	clang-format --dry-run --Werror $(C_FILES)
	shellcheck $(SHELL_SCRIPTS)
	NODE_PATH=/usr/share/nodejs eslint --format unix --max-warnings 0 $(PAGE)
	tsc --project $(PAGE)
	$(PYTHON) -m flake8 scripts tests
	$(PYTHON) -m mypy --strict --ignore-missing-imports --cache-dir $(BUILD)/mypy scripts/bench

.PHONY: $(TIDY_TARGETS)
$(TIDY_TARGETS): tidy/%: | packages-lint
	@echo clang-tidy $*
	@clang-tidy --quiet $* -- $(LANGUAGE) $(if $(filter %_avx2.c,$*),$(AVX2_FLAGS))

format:
	clang-format -i $(C_FILES)

BENCH_DIR ?= $(BUILD)/bench
bench: $(BUILD)/syscollapse | packages-bench
	$(PYTHON) scripts/bench/run.py $< $(BENCH_DIR) $(BENCH)

install: $(BUILD)/syscollapse
	install -D -m 755 $< '$(DESTDIR)$(PREFIX)/bin/syscollapse'

uninstall:
	rm -f '$(DESTDIR)$(PREFIX)/bin/syscollapse'

clean:
	rm -rf build

-include $(OBJECTS:.o=.d) $(UNIT_SOURCES:%.c=$(BUILD)/%.d)
