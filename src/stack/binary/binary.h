/* The binaries that a recording names. Each is found and read when an address first needs it. */
#ifndef STACK_BINARY_BINARY_H
#define STACK_BINARY_BINARY_H

#include "model/health.h"
#include "model/store.h"
#include "stack/binary/debug_info.h"
#include "stack/binary/dwarf_image.h"
#include "stack/binary/elf_symbols.h"
#include "stack/binary/fde_table.h"
#include "stack/binary/go_symbols.h"
#include "stack/binary/kernel_symbols.h"
#include "stack/binary/rule_cache.h"

#define KERNEL_BINARY_NAME "[kernel.kallsyms]"

struct symbol_options {
    const char *symfs; /* Or NULL. */
    bool skips_inlined;
    bool needs_lines;
    bool is_urgent; /* Its thread cannot wait for a debuginfod server. */
    bool is_live;   /* A file without a build id is used only if it was opened when mapped. */
};

/* The first two are addressed by file offset, the others by their address in memory. */
enum binary_kind {
    BINARY_FILE,
    BINARY_VDSO,
    BINARY_JIT,      /* Named by a perf map, or else by a jitdump. */
    BINARY_JITDUMP,  /* No code is in it. */
    BINARY_KERNEL,   /* Or one of its modules. */
    BINARY_KSYMBOL,  /* One function that the kernel made as it ran, such as an eBPF program. */
    BINARY_NAMELESS, /* No symbols can be had. */
};

enum frame_table {
    EH_FRAME_TABLE,
    DEBUG_FRAME_TABLE,
    FRAME_TABLE_COUNT,
};

struct binary {
    string_id name;
    enum binary_kind kind;
    struct file_identity identity;
    uint32_t name_flags; /* frame_flags_of_binary */
    uint32_t number;     /* Counts from 0. */
    int root_fd;         /* As in struct wanted_file. Borrowed. */
    struct held_file held;
    struct binary *jitdump; /* Of a BINARY_JIT, or NULL. */

    unsigned times_loaded;
    bool is_loaded;
    bool has_symbols;
    bool awaits_dwarf;         /* From the early_dwarf, for its `debug_info`. */
    bool has_borrowed_symbols; /* From perf maps that have other pids. */
    bool has_sought_v8, has_v8;
    bool has_sought_table[FRAME_TABLE_COUNT];

    /* These three are valid after binaries_load, and until the next call to it. */
    struct go_table go;
    struct elf_file *file; /* NULL if it was not found. */
    struct fde_table fdes;

    struct elf_file *debug_file;
    struct symbol_table symbols;
    struct buffer symbol_text;
    struct debug_info *debug_info;
    struct dwarf_file debug_frame;
    struct Dwarf_CFI_s *frame_tables[FRAME_TABLE_COUNT];
    struct rule_cache rules; /* Of its .eh_frame. */
};

struct binaries {
    struct store *store;
    struct health *health;
    struct symbol_options options;
    struct table by_identity; /* -> struct binary * */
    struct table build_ids;   /* A name's string id -> struct build_id */
    struct table first_files; /* Likewise -> the struct file_identity that was first loaded */
    size_t footprint;         /* Bytes of the binaries that may be unloaded. */

    struct debuginfod servers;
    struct early_dwarf early_dwarf;
    struct kernel_symbols kernel_symbols;
    unsigned uses_since_check;
    int statm_fd; /* See resident_file_bytes. */

    /* Set by the reader, as far as it knows them. */
    bool is_same_release;
    struct timespec recording_start, recording_end; /* By the clock of files. */
    string_id kernel_anchor;                        /* See parse_kallsyms. */
    uint64_t kernel_anchor_address;
};

void binaries_init(struct binaries *binaries, struct store *store, struct health *health,
                   struct symbol_options options);
void binaries_deinit(struct binaries *binaries);

/* For the binaries of this name whose mappings carry no build id. */
void binaries_set_build_id(struct binaries *binaries, struct slice name, struct build_id id);

/*
 * Lets a second thread prepare for the binaries that have been given build ids, which in a
 * perf.data are those with samples. No result depends on it. Call it at most once.
 */
void binaries_start_on_dwarf(struct binaries *binaries);

/* Likewise for the kernel's symbols, when they are first needed. */
void binaries_start_on_kernel(struct binaries *binaries);

/* Whether either is still under way, so that binaries_frames_at might have to wait. */
bool binaries_are_busy(struct binaries *binaries);

/* The same arguments give the same binary, which stays valid until deinit. */
struct binary *binaries_get(struct binaries *binaries, enum binary_kind kind, struct slice name,
                            const struct file_identity *identity);

/* The BINARY_KSYMBOL that starts at this address. As in perf, it has its function's name. */
struct binary *binaries_get_ksymbol(struct binaries *binaries, struct slice name, uint64_t start);

/* The BINARY_JIT of a process, whose file is named after its pid in its container. */
struct binary *binaries_get_perf_map(struct binaries *binaries, int32_t pid, int32_t inner_pid);

struct binary *binary_numbered(const struct binaries *binaries, uint32_t number);

/* Opens it if need be. One that is missing or has changed goes into health, once. */
void binaries_load(struct binaries *binaries, struct binary *binary);

/* Loads the binary. False if it has no file, or the position is in none of its segments. */
bool binaries_own_address(struct binaries *binaries, struct binary *binary, uint64_t position,
                          uint64_t *address);

/* Whether it has a build id, or is found and is ELF. If neither, health is not told. */
bool binaries_is_elf(struct binaries *binaries, struct binary *binary);

/* The function that holds one of the binary's own addresses, or NULL. Loads the binary. */
struct symbol *binaries_find_symbol(struct binaries *binaries, struct binary *binary,
                                    uint64_t address);

/* libdw's view of it, or NULL. The binary must be loaded, and have a file. */
struct Dwarf_CFI_s *binaries_frame_table(struct binaries *binaries, struct binary *binary,
                                         enum frame_table table);

/*
 * Tells health now what binaries_frames_at would, so that putting that off changes no warning's
 * place. It waits for no thread.
 */
void binaries_prepare_frames(struct binaries *binaries, struct binary *binary, uint64_t position);

/*
 * The frames at a position, innermost first. Returns how many: at least 1. Their address is
 * `position + shown_after`, since a return address is shown as it is but looked up a byte earlier.
 */
size_t binaries_frames_at(struct binaries *binaries, struct binary *binary, uint64_t position,
                          uint64_t shown_after, frame_id frames[MAX_INLINE_DEPTH]);

#endif
