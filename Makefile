# make            builds $(BUILD)/syscollapse
# make test       runs the tests; SANITIZE=address,undefined builds them apart, with sanitizers
# make lint       runs the formatter's check, the linters and the type checker
# make bench      measures speed and memory (docs/performance.md)
# make install    honours PREFIX, DESTDIR, CC, CFLAGS and LDFLAGS, as uninstall does
# make deb        builds a Debian package, and make dist a tarball of the sources, in $(BUILD)
# make manual     rewrites the manual page from --help
# None of these installs a package. They name what is missing.

VERSION := 0.1.0

PREFIX ?= /usr/local
CFLAGS ?= $(if $(SANITIZE),-O1 -g1,-O2 -g) -fno-plt
# Debian's Python packages belong to this interpreter, whatever comes first on PATH.
PYTHON ?= /usr/bin/python3

comma := ,
BUILD ?= build$(if $(SANITIZE),/$(subst $(comma),-,$(SANITIZE)))

GENERATED := $(BUILD)/generated

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla
LANGUAGE := -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Isrc -I$(GENERATED) -DSYSCOLLAPSE_VERSION='"$(VERSION)"'
SANITIZERS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)
# On x86, gcc clears a struct of over 80 bytes with `rep stos`, whose start costs a sixth of a sample.
TUNING := $(shell $(CC) -Werror -mstringop-strategy=libcall -fsyntax-only -xc /dev/null 2>/dev/null && \
	echo -mstringop-strategy=libcall)
# Where libunwind-dev cannot be installed, scripts/packages unpacks it.
UNPACKED := $(shell CC='$(CC) $(CPPFLAGS)' scripts/packages unpacked)
LANGUAGE += $(UNPACKED:%=-isystem %/include)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(TUNING) $(if $(WERROR),-Werror) $(SANITIZERS) -pthread $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) $(SANITIZERS) -pthread $(UNPACKED:%=-L%/lib) $(CFLAGS) $(LDFLAGS)
# Loading these takes a millisecond at each start, so their archives are used where they exist.
STATIC ?= deflate sqlite3 jansson protobuf-c zstd seccomp bpf
archive_of = $(filter /%,$(if $(filter $(1),$(STATIC)),$(shell $(CC) -print-file-name=lib$(1).a)))
LIBRARIES = $(foreach name,iberty unwind-generic bpf dw elf traceevent deflate sqlite3 jansson protobuf-c zstd seccomp z m dl, \
	$(or $(call archive_of,$(name)),-l$(name)))
AVX2_FLAGS := -mavx2 -mpopcnt

BPF_SOURCE := src/record/bpf/kernel/program.bpf.c
ALL_SOURCES := $(filter-out $(BPF_SOURCE),$(sort $(shell find src -name '*.c')))
IS_X86_64 := $(filter x86_64-%,$(shell $(CC) -dumpmachine))
SOURCES := $(if $(IS_X86_64),$(ALL_SOURCES),$(filter-out %_avx2.c,$(ALL_SOURCES)))
PROTOCOLS := $(patsubst src/output/protobuf/%.proto,$(GENERATED)/%.pb-c,$(wildcard src/output/protobuf/*.proto))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(PROTOCOLS:=.o)

# A helper is the whole program with one more writer, and is built only if its library is there.
HDF5_OBJECTS := $(filter $(BUILD)/src/output/hdf5/%,$(OBJECTS))
TRINO_OBJECTS := $(filter $(BUILD)/src/output/trino/%,$(OBJECTS))
SHARED_OBJECTS := $(filter-out $(HDF5_OBJECTS) $(TRINO_OBJECTS) $(BUILD)/src/cli/programs/%,$(OBJECTS))
CORE_OBJECTS := $(filter-out $(BUILD)/src/cli/%,$(SHARED_OBJECTS))
PKG_CONFIG ?= pkg-config
ask = $(shell $(PKG_CONFIG) $(1) 2>/dev/null)
HDF5_FLAGS := $(patsubst -I%,-isystem %,$(call ask,--cflags hdf5))
HDF5_LIBRARIES := $(call ask,--libs hdf5)
CURL_LIBRARIES := $(call ask,--libs libcurl)
HELPERS := $(if $(HDF5_LIBRARIES),$(BUILD)/syscollapse-hdf5) $(if $(CURL_LIBRARIES),$(BUILD)/syscollapse-trino)
PROGRAMS := $(BUILD)/syscollapse $(HELPERS)
# The labels of files that the assembler embeds would be lost in link-time optimisation.
EMBEDDERS := src/record/bpf/object.c src/output/flame/html.c
flags_for = $(if $(filter %_avx2.c,$(1)),$(AVX2_FLAGS)) $(if $(filter src/output/hdf5/%,$(1)),$(HDF5_FLAGS)) \
	$(if $(filter src/record/bpf/object.c,$(1)),-DBPF_OBJECT='"$(BPF_OBJECT)"') $(if $(filter $(EMBEDDERS),$(1)),-fno-lto)

UNIT_SOURCES := $(wildcard tests/unit/*.c)
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(filter-out tests/unit/test_%,$(UNIT_SOURCES)))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(filter tests/unit/test_%,$(UNIT_SOURCES)))

.PHONY: all fuzzers unit-programs test unit-test e2e-test lint format bench manual install uninstall deb dist clean
PACKAGE_CHECKS := $(addprefix packages-,build exports test lint bench package)
.PHONY: $(PACKAGE_CHECKS)
.SECONDARY:

all: $(PROGRAMS)
	@$(if $(word 2,$(HELPERS)),:,echo 'Built without HDF5 or Trino export; to add them: scripts/packages install exports' >&2)

$(PACKAGE_CHECKS): packages-%: $(BUILD)/packages/%
$(BUILD)/packages/%: scripts/packages
	@CC='$(CC) $(CPPFLAGS)' PYTHON='$(PYTHON)' scripts/packages check $*
	@mkdir -p $(@D) && touch $@

$(PROGRAMS): $(BUILD)/%: $(BUILD)/src/cli/programs/%.o $(SHARED_OBJECTS)
	$(LINK) -o $@ $^ $(LIBRARIES) $(LDLIBS)

$(BUILD)/syscollapse-hdf5: $(HDF5_OBJECTS)
$(BUILD)/syscollapse-hdf5: private LIBRARIES += $(HDF5_LIBRARIES)
$(BUILD)/syscollapse-trino: $(TRINO_OBJECTS)
$(BUILD)/syscollapse-trino: private LIBRARIES += $(CURL_LIBRARIES)

$(GENERATED)/%.pb-c.c $(GENERATED)/%.pb-c.h: src/output/protobuf/%.proto | packages-build
	@mkdir -p $(@D)
	protoc-c --proto_path=$(<D) --c_out=$(@D) $<

$(GENERATED)/%.o: $(GENERATED)/%.c Makefile
	$(COMPILE) -c -o $@ $<

$(filter $(BUILD)/src/output/protobuf/%,$(OBJECTS)): $(PROTOCOLS:=.h)

$(BUILD)/src/%.o: src/%.c Makefile | packages-build
	@mkdir -p $(@D)
	$(COMPILE) -Wconversion $(call flags_for,$<) -MMD -MP -c -o $@ $<

# Whatever CC is, only clang compiles eBPF. It needs the target's own <asm/...> headers.
CLANG ?= clang
# Newer clangs have no -print-multiarch.
MULTIARCH := $(or $(shell $(CC) -print-multiarch 2>/dev/null),$(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))-linux-gnu)
BPF_LANGUAGE := -target bpf -mcpu=v3 -std=gnu11 -ffreestanding -Isrc $(if $(IS_X86_64),-DTARGET_X86_64) \
	$(if $(SYSROOT),--sysroot=$(SYSROOT)) -idirafter $(SYSROOT)/usr/include/$(MULTIARCH)
BPF_OBJECT := $(GENERATED)/program.bpf.o
$(BPF_OBJECT): $(BPF_SOURCE) Makefile | packages-build
	@mkdir -p $(@D)
	$(CLANG) $(BPF_LANGUAGE) $(filter-out -Wmissing-prototypes,$(WARNINGS)) -Wconversion \
		$(if $(WERROR),-Werror) -O2 -g -fdebug-compilation-dir=. -MMD -MP -c -o $@ $<
$(BUILD)/src/record/bpf/object.o: $(BPF_OBJECT)

PAGE := src/output/flame/page
$(BUILD)/src/output/flame/html.o: $(wildcard $(PAGE)/*)

$(BUILD)/tests/%.o: tests/%.c Makefile | packages-build
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

$(UNIT_TESTS:=.o) $(UNIT_SUPPORT): | packages-test
$(UNIT_TESTS): %: %.o $(UNIT_SUPPORT) $(CORE_OBJECTS)
	$(LINK) -o $@ $^ $(LIBRARIES) -lcmocka $(LDLIBS)

FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/fuzz_*.c))
fuzzers: $(FUZZERS)
$(FUZZERS): %: %.o $(BUILD)/tests/fuzz/harness.o $(BUILD)/src/cli/programs/syscollapse.o \
		$(filter-out %/main.o,$(SHARED_OBJECTS)) $(filter %/address.o %/reply.o,$(TRINO_OBJECTS))
	$(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBRARIES) $(CURL_LIBRARIES) $(LDLIBS)

test: unit-test e2e-test

unit-programs: $(UNIT_TESTS)

unit-test: $(UNIT_TESTS)
	@for test in $^; do $$test || exit; done

# One more than there are processors, since tests also wait.
TEST_JOBS ?= $(shell expr $$(nproc) + 1)
e2e-test: $(PROGRAMS) | packages-test
	LSAN_OPTIONS=suppressions=$(abspath tests/known-leaks.txt):print_suppressions=0 \
		SYSCOLLAPSE=$(abspath $<) $(PYTHON) -m pytest -n $(TEST_JOBS) --dist loadgroup $(PYTEST_FLAGS)

C_FILES := $(sort $(shell find src tests -name '*.[ch]'))
SHELL_SCRIPTS := .ci/run $(filter-out %.py scripts/bench,$(wildcard scripts/*))
TIDY_TARGETS := $(addprefix tidy/,$(SOURCES) $(filter tests/%.c,$(C_FILES)))

lint: $(TIDY_TARGETS) | packages-lint
	clang-tidy --quiet $(BPF_SOURCE) -- $(BPF_LANGUAGE)
	clang-format --dry-run --Werror $(C_FILES)
	shellcheck --shell=bash $(SHELL_SCRIPTS) share/syscollapse.bash
	NODE_PATH=/usr/share/nodejs eslint --format unix --max-warnings 0 $(PAGE)
	tsc --project $(PAGE)
	$(PYTHON) -m flake8 python scripts tests
	$(PYTHON) -m mypy --strict --ignore-missing-imports --cache-dir $(BUILD)/mypy scripts/bench scripts/*.py python

# How many steps the analyzer may take in each function. This is clang's own default.
ANALYZER_NODES ?= 225000
.PHONY: $(TIDY_TARGETS)
$(TIDY_TARGETS): tidy/%: $(PROTOCOLS:=.h) | packages-lint
	@echo clang-tidy $*
	@clang-tidy --quiet $* -- $(LANGUAGE) $(call flags_for,$*) \
		-Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES)

format:
	clang-format -i $(C_FILES)

BENCH_DIR ?= $(BUILD)/bench
bench: $(PROGRAMS) | packages-bench
	$(PYTHON) scripts/bench/run.py $< $(BENCH_DIR) $(BENCH)

manual: $(BUILD)/syscollapse
	$(PYTHON) scripts/make-manual.py $< >share/syscollapse.1

HELPER_DIR = $(PREFIX)/libexec/syscollapse
DATA_DIR = $(PREFIX)/share
DOC_DIR = $(DATA_DIR)/doc/syscollapse
MANUAL_PAGE = $(DATA_DIR)/man/man1/syscollapse.1
BASH_COMPLETION = $(DATA_DIR)/bash-completion/completions/syscollapse
ZSH_DIR ?= $(DATA_DIR)/zsh/site-functions
PYTHON_DIR ?= $(shell $(PYTHON) scripts/python-dir.py '$(PREFIX)' 2>/dev/null || echo '$(PREFIX)/lib/python3/dist-packages')

install: all
	install -D -m 755 -t '$(DESTDIR)$(PREFIX)/bin' $(BUILD)/syscollapse
	$(if $(strip $(HELPERS)),install -D -m 755 -t '$(DESTDIR)$(HELPER_DIR)' $(HELPERS))
	install -D -m 644 -t '$(DESTDIR)$(PYTHON_DIR)/syscollapse' python/syscollapse/*.py python/syscollapse/py.typed
	install -D -m 644 share/syscollapse.1 '$(DESTDIR)$(MANUAL_PAGE)'
	install -D -m 644 share/syscollapse.bash '$(DESTDIR)$(BASH_COMPLETION)'
	install -D -m 644 -t '$(DESTDIR)$(ZSH_DIR)' share/_syscollapse
	install -D -m 644 -t '$(DESTDIR)$(DOC_DIR)' README.md LICENSE
	install -D -m 644 -t '$(DESTDIR)$(DOC_DIR)/docs' docs/*.md
	install -D -m 644 -t '$(DESTDIR)$(DOC_DIR)/docs/images' docs/images/*

uninstall:
	rm -f '$(DESTDIR)$(PREFIX)/bin/syscollapse' '$(DESTDIR)$(MANUAL_PAGE)'
	rm -f '$(DESTDIR)$(BASH_COMPLETION)' '$(DESTDIR)$(ZSH_DIR)/_syscollapse'
	rm -rf '$(DESTDIR)$(HELPER_DIR)' '$(DESTDIR)$(PYTHON_DIR)/syscollapse' '$(DESTDIR)$(DOC_DIR)'

deb: all | packages-exports packages-package
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(BUILD)/deb PREFIX=/usr PYTHON_DIR=/usr/lib/python3/dist-packages \
		ZSH_DIR=/usr/share/zsh/vendor-completions
	scripts/make-deb $(BUILD)/deb $(VERSION)

DISTRIBUTED := .ci .clang-format .clang-tidy LICENSE Makefile README.md docs python scripts setup.cfg \
	share src testdata tests
dist:
	@mkdir -p $(BUILD)
	tar -czf $(BUILD)/syscollapse-$(VERSION).tar.gz --sort=name --owner=0 --group=0 --numeric-owner \
		--exclude=__pycache__ --transform='s,^,syscollapse-$(VERSION)/,' $(DISTRIBUTED)

clean:
	rm -rf build

-include $(OBJECTS:.o=.d) $(BPF_OBJECT:.o=.d) $(wildcard $(BUILD)/tests/*/*.d)
