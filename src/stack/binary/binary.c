#include "stack/binary/binary.h"

#include <elfutils/libdw.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "stack/binary/debug_files.h"
#include "stack/binary/jitdump.h"
#include "stack/binary/symbol_list.h"
#include "stack/code/instruction.h"
#include "util/file.h"

enum {
    FOOTPRINT_LIMIT = 48 << 20,
    FILE_PAGES_LIMIT = 48 << 20,
    USES_BETWEEN_CHECKS = 256,
    FOOTPRINT_OF_OPEN_FILE = 256 << 10, /* Roughly what gets paged in. */
};

void binaries_init(struct binaries *binaries, struct store *store, struct health *health,
                   struct symbol_options options)
{
    *binaries =
        (struct binaries){.store = store, .health = health, .options = options, .statm_fd = -1};
    table_init(&binaries->by_identity, sizeof(struct binary *));
    table_init(&binaries->build_ids, sizeof(struct build_id));
    table_init(&binaries->first_files, sizeof(struct file_identity));
}

struct binary *binary_numbered(const struct binaries *binaries, uint32_t number)
{
    return *(struct binary **)table_value(&binaries->by_identity, number);
}

static void unload(struct binary *binary)
{
    debug_info_destroy(binary->debug_info);
    dwarf_cfi_end(binary->frame_tables[EH_FRAME_TABLE]);
    rule_cache_deinit(&binary->rules);
    dwarf_file_close(&binary->debug_frame);
    symbol_table_deinit(&binary->symbols);
    buffer_deinit(&binary->symbol_text);
    elf_file_close(binary->debug_file);
    elf_file_close(binary->file);
    *binary = (struct binary){.name = binary->name,
                              .kind = binary->kind,
                              .identity = binary->identity,
                              .name_flags = binary->name_flags,
                              .number = binary->number,
                              .held = binary->held,
                              .root_fd = binary->root_fd,
                              .jitdump = binary->jitdump,
                              .times_loaded = binary->times_loaded};
}

void binaries_deinit(struct binaries *binaries)
{
    for (uint32_t id = 0; id < binaries->by_identity.count; id++) {
        unload(binary_numbered(binaries, id));
        free(binary_numbered(binaries, id));
    }
    table_deinit(&binaries->by_identity);
    table_deinit(&binaries->build_ids);
    table_deinit(&binaries->first_files);
    early_dwarf_deinit(&binaries->early_dwarf);
    kernel_symbols_deinit(&binaries->kernel_symbols);
    debuginfod_deinit(&binaries->servers);
    if (binaries->statm_fd >= 0)
        close(binaries->statm_fd);
}

void binaries_set_build_id(struct binaries *binaries, struct slice name, struct build_id id)
{
    string_id key = store_add_string(binaries->store, name);
    *(struct build_id *)table_at(&binaries->build_ids, KEY_OF(key)) = id;
}

static bool needs_dwarf(struct symbol_options options)
{
    return !options.skips_inlined || options.needs_lines;
}

static enum dwarf_use use_of_dwarf(struct symbol_options options)
{
    return options.needs_lines ? DWARF_FOR_LINES : DWARF_FOR_FUNCTIONS;
}

void binaries_start_on_dwarf(struct binaries *binaries)
{
    if (needs_dwarf(binaries->options) && !binaries->options.symfs && binaries->build_ids.count)
        early_dwarf_start(&binaries->early_dwarf, table_value(&binaries->build_ids, 0),
                          binaries->build_ids.count, use_of_dwarf(binaries->options));
}

struct binary *binaries_get(struct binaries *binaries, enum binary_kind kind, struct slice name,
                            const struct file_identity *identity)
{
    struct {
        string_id name;
        uint32_t kind;
        struct file_identity identity;
    } key = {store_add_string(binaries->store, name), kind, *identity};
    struct binary **binary = table_at(&binaries->by_identity, KEY_OF(key));
    if (!*binary) {
        *binary = must_malloc(sizeof **binary);
        **binary = (struct binary){.name = key.name,
                                   .kind = kind,
                                   .identity = *identity,
                                   .name_flags = frame_flags_of_binary(name),
                                   .number = binaries->by_identity.count - 1,
                                   .held = {.fd = -1},
                                   .root_fd = -1};
    }
    return *binary;
}

/* A program may be loaded many times, so its address stands in for the inode that it lacks. */
struct binary *binaries_get_ksymbol(struct binaries *binaries, struct slice name, uint64_t start)
{
    return binaries_get(binaries, BINARY_KSYMBOL, name, &(struct file_identity){.inode = start});
}

struct binary *binaries_get_perf_map(struct binaries *binaries, int32_t pid, int32_t inner_pid)
{
    char path[sizeof "/tmp/perf--2147483648.map"];
    snprintf(path, sizeof path, "/tmp/perf-%" PRId32 ".map", inner_pid);
    return binaries_get(binaries, BINARY_JIT, slice_of(path), &(struct file_identity){.pid = pid});
}

static void add_ksymbol(const struct binaries *binaries, struct binary *binary)
{
    buffer_add(&binary->symbol_text, store_string(binaries->store, binary->name));
    symbol_table_add(&binary->symbols,
                     (struct symbol){.start = binary->identity.inode,
                                     .end = UINT64_MAX,
                                     .name = buffer_string(&binary->symbol_text)});
    symbol_table_finish(&binary->symbols);
}

static struct wanted_file wanted_file_of(struct binaries *binaries, const struct binary *binary)
{
    struct wanted_file wanted = {
        .path = store_string(binaries->store, binary->name).data,
        .symfs = binaries->options.symfs,
        .identity = binary->identity,
        .is_same_release = binaries->is_same_release,
        .held = binary->held,
        .is_live = binaries->options.is_live,
        .root_fd = binary->root_fd,
        .servers = binaries->options.is_urgent ? NULL : &binaries->servers,
        .health = binaries->health,
    };
    const struct build_id *listed = table_get(&binaries->build_ids, KEY_OF(binary->name));
    if (listed && !wanted.identity.build_id.size)
        wanted.identity.build_id = *listed;
    return wanted;
}

/* A binary that is needed again stays for good, so that none is read more than twice. */
static void unload_those_used_once(struct binaries *binaries)
{
    for (uint32_t id = 0; id < binaries->by_identity.count; id++)
        if (binary_numbered(binaries, id)->times_loaded == 1)
            unload(binary_numbered(binaries, id));
    binaries->footprint = 0;
}

static void charge(struct binaries *binaries, const struct binary *binary, size_t bytes)
{
    if (binary->times_loaded == 1)
        binaries->footprint += bytes;
}

static void report_absence(struct binaries *binaries, const struct binary *binary,
                           const char *cause)
{
    if (binary->times_loaded == 1)
        health_add_absent_binary(binaries->health, store_string(binaries->store, binary->name).data,
                                 cause);
}

static void bound_file_pages(struct binaries *binaries)
{
    binaries->uses_since_check = 0;
    if (resident_file_bytes(&binaries->statm_fd) <= FILE_PAGES_LIMIT)
        return;
    for (uint32_t id = 0; id < binaries->by_identity.count; id++) {
        elf_file_drop_pages(binary_numbered(binaries, id)->file);
        elf_file_drop_pages(binary_numbered(binaries, id)->debug_file);
    }
}

static bool is_before(struct timespec a, struct timespec b)
{
    return a.tv_sec < b.tv_sec || (a.tv_sec == b.tv_sec && a.tv_nsec < b.tv_nsec);
}

/*
 * Unless a mapping has a build id of its own, perf takes one from the file that is there when it
 * ends. So a file that was written meanwhile may be another build than the one that ran.
 */
static void check_for_later_build(struct binaries *binaries, struct binary *binary,
                                  bool *has_changed)
{
    const struct stat *status = &binary->file->status;
    if (binaries->options.is_live || binary->identity.build_id.size || binary->kind != BINARY_FILE)
        return;
    /* `perf inject --jit` writes its binaries along with its output. */
    if (binary->name_flags == FRAME_JIT)
        return;
    struct file_identity *first = table_at(&binaries->first_files, KEY_OF(binary->name));
    *first = first->inode ? *first : binary->identity;
    bool was_replaced =
        first->inode != binary->identity.inode || first->generation != binary->identity.generation;
    /* The clock of files is coarse, so a late write may bear the time of perf's last. */
    bool was_written = is_before(binaries->recording_start, status->st_mtim) &&
                       !is_before(binaries->recording_end, status->st_mtim);
    if (was_written && !binaries->options.symfs &&
        !is_file_at(store_string(binaries->store, binary->name).data, &binary->identity)) {
        elf_file_close(binary->file);
        binary->file = NULL;
        *has_changed = true;
    } else if (was_written || was_replaced) {
        health_add_symbol_problem(
            binaries->health, UNSURE_SYMBOLS,
            "%s was written during the recording, so frames in an earlier build of it would have "
            "wrong names; record with --buildid-mmap, or with syscollapse record",
            store_string(binaries->store, binary->name).data);
    }
}

void binaries_load(struct binaries *binaries, struct binary *binary)
{
    if (++binaries->uses_since_check > USES_BETWEEN_CHECKS || !binary->is_loaded)
        bound_file_pages(binaries);
    if (binary->is_loaded)
        return;
    if (binaries->footprint > FOOTPRINT_LIMIT)
        unload_those_used_once(binaries);
    binary->is_loaded = true;
    binary->times_loaded++;
    if (binary->kind != BINARY_FILE && binary->kind != BINARY_VDSO)
        return;

    struct wanted_file wanted = wanted_file_of(binaries, binary);
    bool has_changed = false;
    binary->file =
        binary->kind == BINARY_VDSO ? locate_vdso(&wanted) : locate_binary(&wanted, &has_changed);
    if (binary->file)
        check_for_later_build(binaries, binary, &has_changed);
    if (!binary->file) {
        bool was_let_go = binary->held.fd < 0 && binary->held.stamp;
        report_absence(binaries, binary,
                       was_let_go    ? "is gone, and could not be kept open; raise `ulimit -Hn`"
                       : has_changed ? "has changed since the recording"
                                     : "is missing");
        return;
    }
    binary->fdes = fde_table_of(binary->file);
    binary->go = go_table_of(binary->file);
    charge(binaries, binary, FOOTPRINT_OF_OPEN_FILE);
}

bool binaries_own_address(struct binaries *binaries, struct binary *binary, uint64_t position,
                          uint64_t *address)
{
    binaries_load(binaries, binary);
    return binary->file && elf_file_address_of(binary->file, position, address);
}

bool binaries_is_elf(struct binaries *binaries, struct binary *binary)
{
    struct wanted_file wanted = wanted_file_of(binaries, binary);
    if (binary->file || wanted.identity.build_id.size)
        return true;
    struct elf_file *file = locate_binary(&wanted, &(bool){0});
    bool is_found = file;
    elf_file_close(file);
    return is_found;
}

static const struct elf_file *file_with_dwarf(const struct binary *binary)
{
    return binary->debug_file ? binary->debug_file : binary->file;
}

static void read_debug_info(struct binaries *binaries, struct binary *binary)
{
    struct wanted_file wanted = wanted_file_of(binaries, binary);
    const struct elf_file *file = file_with_dwarf(binary);
    binary->awaits_dwarf = false;
    binary->debug_info =
        debug_info_create(&wanted, file, use_of_dwarf(binaries->options), &binaries->early_dwarf);
    if (binary->debug_info)
        charge(binaries, binary, debug_info_footprint(binary->debug_info) + file->image.size / 2);
}

static void read_elf_symbols(struct binaries *binaries, struct binary *binary,
                             const struct wanted_file *wanted)
{
    if (!has_dwarf_section(binary->file, ".debug_info"))
        binary->debug_file = locate_debug_file(wanted, binary->file);
    if (!elf_file_add_symbols(binary->file, &binary->symbols) && !binary->debug_file)
        health_add_symbol_problem(binaries->health, UNREAD_DEBUG_DATA,
                                  "only the exported functions of %s have names, since its "
                                  "MiniDebugInfo (.gnu_debugdata) cannot be read",
                                  wanted->path);
    if (binary->debug_file)
        elf_file_add_symbols(binary->debug_file, &binary->symbols);
    if (binary->go.bytes.size && !elf_file_section(binary->file, ".symtab").bytes.size &&
        !binary->debug_file)
        add_go_symbols(&binary->go, &binary->symbols);
    symbol_table_finish(&binary->symbols);

    const struct elf_file *with_dwarf = file_with_dwarf(binary);
    charge(binaries, binary, with_dwarf->memory.total);
    binary->awaits_dwarf =
        early_dwarf_is_of(&binaries->early_dwarf, with_dwarf) && is_dwarf_complete(with_dwarf);
    if (needs_dwarf(binaries->options) && !binary->awaits_dwarf)
        read_debug_info(binaries, binary);
}

static void read_jitdump_symbols(struct binaries *binaries, struct binary *binary)
{
    struct wanted_file dump = wanted_file_of(binaries, binary->jitdump);
    struct error error;
    bool ok = read_jitdump(&dump, &binary->symbol_text)
                  ? parse_jitdump(buffer_slice(&binary->symbol_text), &binary->symbols, &error)
                  : fail(&error, "it is missing");
    if (!ok)
        health_add_symbol_problem(binaries->health, UNREAD_DEBUG_DATA,
                                  "generated code may lack names: %s: %s", dump.path,
                                  error.message);
}

static void read_jit_symbols(struct binaries *binaries, struct binary *binary,
                             const struct wanted_file *map)
{
    bool has_map = read_perf_map(map, &binary->symbol_text);
    if (!has_map && binary->jitdump) {
        read_jitdump_symbols(binaries, binary);
        return;
    }
    binary->has_borrowed_symbols = !has_map && read_other_perf_maps(map, &binary->symbol_text);
    parse_perf_map(&binary->symbol_text, &binary->symbols);
}

/* One list has the symbols of the kernel and of all its modules. */
static struct binary *whole_kernel(struct binaries *binaries)
{
    return binaries_get(binaries, BINARY_KERNEL, SLICE(KERNEL_BINARY_NAME),
                        &(struct file_identity){0});
}

void binaries_start_on_kernel(struct binaries *binaries)
{
    const struct binary *kernel = whole_kernel(binaries);
    struct wanted_file wanted = wanted_file_of(binaries, kernel);
    if (!kernel->has_symbols)
        kernel_symbols_start(&binaries->kernel_symbols, open_kallsyms(&wanted),
                             store_string(binaries->store, binaries->kernel_anchor),
                             binaries->kernel_anchor_address);
}

bool binaries_are_busy(struct binaries *binaries)
{
    return worker_is_busy(&binaries->kernel_symbols.worker) ||
           worker_is_busy(&binaries->early_dwarf.worker);
}

static void read_kernel_symbols(struct binaries *binaries, struct binary *kernel,
                                const struct wanted_file *wanted)
{
    if (!kernel_symbols_take(&binaries->kernel_symbols, &kernel->symbol_text, &kernel->symbols) &&
        read_and_close(open_kallsyms(wanted), MAX_SYMBOL_LIST_SIZE, &kernel->symbol_text))
        parse_kallsyms(&kernel->symbol_text, store_string(binaries->store, binaries->kernel_anchor),
                       binaries->kernel_anchor_address, &kernel->symbols);
    if (kernel->symbols.count == 0)
        report_absence(binaries, kernel, "is not the running kernel, or its symbols are hidden");
}

static void read_symbols(struct binaries *binaries, struct binary *binary)
{
    struct wanted_file wanted = wanted_file_of(binaries, binary);
    if (binary->file) {
        read_elf_symbols(binaries, binary, &wanted);
    } else if (binary->kind == BINARY_JIT) {
        read_jit_symbols(binaries, binary, &wanted);
    } else if (binary->kind == BINARY_KSYMBOL) {
        add_ksymbol(binaries, binary);
    } else if (binary->kind == BINARY_KERNEL) {
        read_kernel_symbols(binaries, binary, &wanted);
    }
    binary->has_symbols = true;
    charge(binaries, binary,
           binary->symbols.count * sizeof(struct symbol) + binary->symbol_text.size);
}

/* What follows a symbol without a size may be another function, whose name was stripped. */
static bool reaches(const struct binary *binary, const struct symbol *unsized, uint64_t address)
{
    uint64_t next_start;
    if (fde_table_start(&binary->fdes, address, &next_start) && next_start > unsized->start)
        return false;
    return binary->symbols.has_local_functions || runs_on_to(binary->file, unsized->start, address);
}

struct symbol *binaries_find_symbol(struct binaries *binaries, struct binary *binary,
                                    uint64_t address)
{
    if (binary->kind == BINARY_KERNEL)
        binary = whole_kernel(binaries);
    binaries_load(binaries, binary);
    if (!binary->has_symbols)
        read_symbols(binaries, binary);
    struct symbol *symbol = symbol_table_find(&binary->symbols, address);
    bool is_in_doubt = symbol && symbol->is_unsized && binary->file;
    return is_in_doubt && !reaches(binary, symbol, address) ? NULL : symbol;
}

static Dwarf_CFI *read_debug_frame(struct binaries *binaries, struct binary *binary)
{
    if (!binary->has_symbols)
        read_symbols(binaries, binary);
    const struct elf_file *file =
        has_dwarf_section(binary->file, ".debug_frame") ? binary->file : binary->debug_file;
    if (!file || !has_dwarf_section(file, ".debug_frame"))
        return NULL;
    struct error error;
    if (dwarf_file_open(&binary->debug_frame, file, DWARF_FOR_FRAMES, &error))
        return dwarf_getcfi(binary->debug_frame.dwarf);
    health_add_symbol_problem(binaries->health, UNREAD_DEBUG_DATA,
                              "the .debug_frame of %s cannot be read: %s",
                              store_string(binaries->store, binary->name).data, error.message);
    return NULL;
}

Dwarf_CFI *binaries_frame_table(struct binaries *binaries, struct binary *binary,
                                enum frame_table table)
{
    if (!binary->has_sought_table[table])
        binary->frame_tables[table] = table == EH_FRAME_TABLE ? dwarf_getcfi_elf(binary->file->elf)
                                                              : read_debug_frame(binaries, binary);
    binary->has_sought_table[table] = true;
    return binary->frame_tables[table];
}

static string_id add_source(struct store *store, const struct source_scope *scope)
{
    if (!scope->file || scope->line == 0)
        return EMPTY_STRING;
    struct buffer text = {0};
    buffer_printf(&text, "%s:%" PRIu64, slice_basename(slice_of(scope->file)).data, scope->line);
    string_id id = store_add_string(store, buffer_slice(&text));
    buffer_deinit(&text);
    return id;
}

static string_id add_symbol_name(struct store *store, const struct binary *binary, const char *name)
{
    /* An ELF symbol may end in its version, as in "memcpy@@GLIBC_2.14". */
    return store_add_string(store,
                            (struct slice){name, binary->file ? strcspn(name, "@") : strlen(name)});
}

static string_id name_of_symbol(struct store *store, const struct binary *binary,
                                struct symbol *symbol)
{
    if (symbol->name_id != EMPTY_STRING)
        return symbol->name_id;
    string_id id = add_symbol_name(store, binary, symbol->name);
    if (id <= MAX_NAME_ID)
        symbol->name_id = id & MAX_NAME_ID;
    return id;
}

/* A position, as one of the binary's own addresses. */
struct own_address {
    bool is_known;
    uint64_t address;
    struct symbol *symbol; /* Or NULL. */
};

static struct own_address look_up(struct binaries *binaries, struct binary *binary,
                                  uint64_t position)
{
    /* What has been read of it is still mapped, and now shows the new contents. */
    if (binary->file && was_written_over(binary->held)) {
        unload(binary);
        binary->times_loaded = 0;
    }
    binaries_load(binaries, binary);
    struct own_address own = {.address = position};
    own.is_known = !binary->file || elf_file_address_of(binary->file, position, &own.address);
    own.symbol = own.is_known ? binaries_find_symbol(binaries, binary, own.address) : NULL;
    if (own.symbol && binary->has_borrowed_symbols)
        health_add_symbol_problem(
            binaries->health, UNSURE_SYMBOLS,
            "generated code has no perf map under its pid, so it is named by its address from "
            "those under --symfs, as for a container");
    return own;
}

static bool is_in_plt(const struct elf_file *file, uint64_t address)
{
    for (struct elf_section section = {0}; elf_file_next_section(file, &section);)
        if (address - section.region.address < section.region.bytes.size &&
            slice_starts(slice_of(section.name), ".plt"))
            return true;
    return false;
}

static size_t find_scopes(const struct binary *binary, struct own_address own,
                          struct source_scope scopes[MAX_INLINE_DEPTH])
{
    scopes[0] = (struct source_scope){0};
    /* No unit has the linker's stubs, and finding that out would take a look at each. */
    if (!own.is_known || !binary->debug_info ||
        (!own.symbol && is_in_plt(binary->file, own.address)))
        return 1;
    return debug_info_scopes(binary->debug_info, own.address, scopes);
}

void binaries_prepare_frames(struct binaries *binaries, struct binary *binary, uint64_t position)
{
    struct source_scope scopes[MAX_INLINE_DEPTH];
    if (binary->kind == BINARY_KERNEL && binaries->kernel_symbols.worker.has_thread)
        return;
    /* With its symbols read, only DWARF and borrowed symbols have more to report. */
    if (!binary->has_symbols || binary->debug_info || binary->has_borrowed_symbols)
        find_scopes(binary, look_up(binaries, binary, position), scopes);
}

size_t binaries_frames_at(struct binaries *binaries, struct binary *binary, uint64_t position,
                          uint64_t shown_after, frame_id frames[MAX_INLINE_DEPTH])
{
    struct store *store = binaries->store;
    struct own_address own = look_up(binaries, binary, position);
    struct symbol *symbol = own.symbol;
    if (binary->awaits_dwarf)
        read_debug_info(binaries, binary);
    struct source_scope scopes[MAX_INLINE_DEPTH];
    size_t count = find_scopes(binary, own, scopes);

    struct frame frame = {.address = position + shown_after, .binary = binary->name};
    frame.flags = binary->kind == BINARY_KERNEL || binary->kind == BINARY_KSYMBOL
                      ? FRAME_KERNEL
                      : binary->name_flags;
    if (symbol) {
        frame.offset = own.address + shown_after - symbol->start;
        frame.flags |= FRAME_HAS_OFFSET;
        binaries->health->undated_addresses += symbol->is_contested;
    }
    for (size_t i = 0; i < count; i++) {
        struct frame scoped = frame;
        if (symbol && i + 1 == count)
            scoped.symbol = name_of_symbol(store, binary, symbol);
        else if (scopes[i].function)
            scoped.symbol = add_symbol_name(store, binary, scopes[i].function);
        scoped.source = add_source(store, &scopes[i]);
        scoped.flags |= i + 1 < count ? FRAME_INLINED : 0;
        frames[i] = store_add_frame(store, scoped);
    }
    return count;
}
