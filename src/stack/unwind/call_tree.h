/*
 * Turns addresses into stacks, and remembers enough to make that nearly free the next time.
 *
 * A pc is a code address, as a position in a binary. It is given its unwind rule and its frames
 * once, for all processes, and a small cache leads to it from its address. So a frame costs one
 * read of the stack and two of these tables, whether or not its stack has been seen before.
 * Remembering whole stacks here would not pay: those of CPU samples rarely repeat.
 *
 * A path is a series of pcs from a leaf outwards. There is only one at a time, so adding to a path
 * voids all that are longer.
 *
 * To get a stack: call_tree_start, then extend or unwind the path, then call_tree_stack.
 */
#ifndef STACK_UNWIND_CALL_TREE_H
#define STACK_UNWIND_CALL_TREE_H

#include "stack/raw_frame.h"
#include "stack/unwind/cfi.h"

typedef uint32_t path_id; /* How many pcs the path has. */

enum {
    REMEMBERED_READS = 64
};

struct call_tree {
    struct binaries *binaries;
    struct raw_stacks *raw; /* If this is set, stacks are its own, and not the store's. */
    struct cfi *cfi;
    bool uses_rules;
    struct table pcs;
    struct recent_pc *recent_pcs; /* By position, to spare hashing. */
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
void call_tree_init(struct call_tree *tree, struct binaries *binaries, bool is_plain);
void call_tree_deinit(struct call_tree *tree);

/* The empty path. All earlier ones are void, since this is where the tree keeps to its bound. */
path_id call_tree_start(struct call_tree *tree);

/* Adds a recorded address as the caller of all before it. */
path_id call_tree_extend(struct call_tree *tree, path_id parent, const struct address_space *space,
                         uint64_t address, bool is_return_address);

/* Adds the frames of a dump. */
enum cut_cause call_tree_unwind(struct call_tree *tree, path_id *path,
                                const struct address_space *space, struct stack_dump *dump);

/*
 * For a walk that was made elsewhere: as call_tree_extend, for a caller. False, with the path
 * unchanged, if that is in no code, or fails the check on an inferred rule.
 */
bool call_tree_add_caller(struct call_tree *tree, path_id *path, const struct address_space *space,
                          uint64_t address);

/*
 * Waiting for memory is most of a walk. This fetches the words that a coming one is likely to read.
 */
void call_tree_prefetch(const struct call_tree *tree, const struct stack_dump *dump);

/* What a path's last address is, and how to leave it. */
struct placed_rule {
    struct binary *binary; /* NULL where nothing is mapped. */
    uint64_t position;
    struct unwind_rule rule; /* RULE_UNKNOWN if no walk has needed it. */
};

/* Takes the last address off a path. False if the path is empty. */
bool call_tree_pop(const struct call_tree *tree, path_id *path, struct placed_rule *last);

/* For a frame whose address is mapped. No path becomes void. */
struct unwind_rule call_tree_rule_at(struct call_tree *tree, const struct address_space *space,
                                     const struct frame_state *frame);

/* The cause goes into health. */
stack_id call_tree_stack(struct call_tree *tree, path_id path, enum cut_cause cause);

struct postponed_stack {
    const uint32_t *pcs;
    uint32_t count;
    bool is_truncated;
};

/*
 * call_tree_stack in two halves, for a tree that is not raw. The first tells health all that it
 * would be told, and only the second may wait for a thread. If they come in the same order,
 * frames and stacks get the same ids.
 */
struct postponed_stack call_tree_postpone(struct call_tree *tree, path_id path,
                                          enum cut_cause cause, struct arena *memory);
stack_id call_tree_resume(struct call_tree *tree, struct postponed_stack stack);

/* If so, the next call_tree_start voids all postponed stacks. */
bool call_tree_is_full(const struct call_tree *tree);

/* For a stack that is built elsewhere, whose outermost frame is in this binary, or else NULL. */
void call_tree_note_cut(struct call_tree *tree, struct binary *binary, enum cut_cause cause);

#endif
