/*
 * One thread's memory of the text that it has parsed, so that repeats cost a lookup.
 *
 * The parser fills it, under ids of its own and without touching the store. Only when a sample
 * is delivered are its ids resolved to the store's. So parsing needs no lock, and text that was
 * parsed on a wrong guess leaves nothing behind.
 */
#ifndef INPUT_TEXT_TEXT_CACHE_H
#define INPUT_TEXT_TEXT_CACHE_H

#include "input/text/split_block.h"
#include "model/store.h"

/* Stands for callers that were cut off. perf prints it when a stack dump runs out. */
#define TRUNCATION_LINE "\tffffffffffffffff [unknown] ([unknown])"

enum line_kind {
    LINE_FRAME,
    LINE_SOURCE,
};

struct cached_line {
    enum line_kind kind;
    struct successors successors;
    bool is_resolved;
    bool is_inlined; /* Of a source line. */
    uint32_t id;     /* A frame_id, or a source line's string_id. */
};

struct cached_block {
    uint32_t stack; /* Id in `stacks`. */
    uint32_t line_count;
    struct successors successors;
};

struct cached_stack {
    bool is_resolved;
    stack_id id;
    uint64_t cookie; /* Not 0 if the user part follows later; `id` is truncated until then. */
};

struct cached_name {
    bool is_resolved;
    string_id id;
};

struct cached_type {
    struct syscall_event role;
    const struct event_type *type; /* NULL until resolved. */
};

/* It starts small enough for the processor's cache, and grows only if what was forgotten comes
 * back. */
struct allowance {
    size_t limit;       /* In bytes. */
    size_t known_again; /* Entries that the store had already. */
};

struct text_cache {
    struct table blocks; /* A sample's frame lines, byte for byte -> struct cached_block */
    struct table stacks; /* Ids in `lines`, leaf first -> struct cached_stack */
    struct table lines;  /* -> struct cached_line */
    struct table comms;  /* -> struct cached_name */
    struct table types;  /* -> struct cached_type */
    uint32_t last_block; /* Void if it is not below the number of blocks. */
    size_t new_in_a_row; /* How many of the latest stacks were not in `stacks`. */
    struct allowance of_stacks, of_lines;
    struct block_splitter splitter;
    size_t split_known_again; /* Likewise, of the current batch's split blocks. */
    struct slice last_binary; /* In the store, with its id and its frames' flags. */
    struct frame of_last_binary;
    frame_id *frames;
    size_t frame_capacity;
};

/* The id in `stacks` of a sample without frames. */
enum {
    CACHED_EMPTY_STACK = 0
};

/* In place of an id in `stacks`, this plus an index in the splitter's `blocks`. */
#define SPLIT_STACK (UINT32_C(1) << 31)

void text_cache_init(struct text_cache *cache);
void text_cache_deinit(struct text_cache *cache);

/* Before each batch, keeps the cache within its bound. Returns true if that made the ids of names
 * void. */
bool text_cache_trim(struct text_cache *cache);

uint32_t text_cache_add_line(struct text_cache *cache, struct slice line, enum line_kind kind);
uint32_t text_cache_add_type(struct text_cache *cache, struct slice name);

struct cached_stack resolve_stack(struct text_cache *cache, uint32_t id, struct store *store);
const struct event_type *resolve_type(struct text_cache *cache, uint32_t id, struct store *store);

#endif
