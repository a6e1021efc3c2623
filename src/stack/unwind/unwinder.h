/*
 * Turns addresses into stacks, and remembers enough to make that nearly free the next time.
 *
 * A pc is a code address, as a position in a binary. It is given its unwind rule and its frames
 * once, for all processes, and a small cache leads to it from its address. So a frame costs one
 * read of the stack and two of these tables, whether or not its stack has been seen before.
 * Only a few whole stacks are remembered, since those of CPU samples rarely repeat.
 *
 * A path is a series of pcs from a leaf outwards. There is only one at a time, so adding to a path
 * voids all that are longer.
 *
 * To get a stack: unwinder_start, then extend or unwind the path, then unwinder_stack.
 */
#ifndef STACK_UNWIND_UNWINDER_H
#define STACK_UNWIND_UNWINDER_H

#include "stack/raw_frame.h"
#include "stack/unwind/cfi.h"

typedef uint32_t path_id; /* How many pcs the path has. */

enum {
    REMEMBERED_READS = 64
};

struct unwinder {
    struct binaries *binaries;
    struct raw_stacks *raw; /* If this is set, stacks are its own, and not the store's. */
    struct cfi *cfi;
    bool uses_rules;
    struct table pcs;
    struct recent_pc *recent_pcs; /* By position, to spare hashing. */
    struct recent_path *recent_paths;
    struct mapping last_mapping;
    uint32_t last_version;    /* Of the space that has that mapping. */
    frame_id *inlined_frames; /* Of the pcs that have several. */
    size_t inlined_count, inlined_capacity;
    uint32_t *path; /* Its pcs. */
    size_t path_capacity;
    uint16_t last_reads[REMEMBERED_READS]; /* Where in its dump the last walk found its frames. */
    size_t last_read_count;
    uint64_t last_stack_start;
    struct mapping last_leaf_mapping;
    struct frame_state last_frame; /* Where that walk ended. */
    uint64_t *addresses;
    frame_id *frames;
    size_t frame_capacity;
};

/* With `is_plain`, every dump is unwound by unw_step alone. */
void unwinder_init(struct unwinder *unwinder, struct binaries *binaries, bool is_plain);
void unwinder_deinit(struct unwinder *unwinder);

/* The empty path. All earlier ones are void, since this is where the unwinder keeps to its bound.
 */
path_id unwinder_start(struct unwinder *unwinder);

/* Adds a recorded address as the caller of all before it. */
path_id unwinder_extend(struct unwinder *unwinder, path_id parent,
                        const struct address_space *space, uint64_t address,
                        bool is_return_address);

/* Adds the frames of a dump. */
enum cut_cause unwinder_unwind(struct unwinder *unwinder, path_id *path,
                               const struct address_space *space, struct stack_dump *dump);

/*
 * For a walk that was made elsewhere: as unwinder_extend, for a caller. False, with the path
 * unchanged, if that is in no code, or fails the check on an inferred rule.
 */
bool unwinder_add_caller(struct unwinder *unwinder, path_id *path,
                         const struct address_space *space, uint64_t address);

/*
 * Waiting for memory is most of a walk. This fetches the words that a coming one is likely to read.
 */
void unwinder_prefetch(const struct unwinder *unwinder, const struct stack_dump *dump);

/* What a path's last address is, and how to leave it. */
struct placed_rule {
    struct binary *binary; /* NULL where nothing is mapped. */
    uint64_t position;
    struct unwind_rule rule; /* RULE_UNKNOWN if no walk has needed it. */
};

/* Takes the last address off a path. False if the path is empty. */
bool unwinder_pop(const struct unwinder *unwinder, path_id *path, struct placed_rule *last);

/* For a frame whose address is mapped. No path becomes void. */
struct unwind_rule unwinder_rule_at(struct unwinder *unwinder, const struct address_space *space,
                                    const struct frame_state *frame);

/* The cause goes into health. */
stack_id unwinder_stack(struct unwinder *unwinder, path_id path, enum cut_cause cause);

struct postponed_stack {
    const uint32_t *pcs;
    uint32_t count;
    bool is_truncated;
};

/*
 * unwinder_stack in two halves, for an unwinder that is not raw. The first tells health all that it
 * would be told, and only the second may wait for a thread. If they come in the same order,
 * frames and stacks get the same ids.
 */
struct postponed_stack unwinder_postpone(struct unwinder *unwinder, path_id path,
                                         enum cut_cause cause, struct arena *memory);
stack_id unwinder_resume(struct unwinder *unwinder, struct postponed_stack stack);

/* If so, the next unwinder_start voids all postponed stacks. */
bool unwinder_is_full(const struct unwinder *unwinder);

/* For a stack that is built elsewhere, whose outermost frame is in this binary, or else NULL. */
void unwinder_note_cut(struct unwinder *unwinder, struct binary *binary, enum cut_cause cause);

#endif
