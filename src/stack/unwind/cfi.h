/* Follows call frame information with libunwind. One `struct cfi` serves one thread. */
#ifndef STACK_UNWIND_CFI_H
#define STACK_UNWIND_CFI_H

#include "stack/unwind/rule.h"

struct cfi *cfi_create(struct binaries *binaries);
void cfi_destroy(struct cfi *cfi);

/* The rule for the code at the frame's address, which must be mapped. It holds wherever that code
 * is loaded.
 */
struct unwind_rule cfi_rule_at(struct cfi *cfi, const struct address_space *space,
                               const struct frame_state *frame);

/*
 * Unwinds with plain unw_step, remembering nothing: the oracle for the rules, and the way through
 * frames that have none. `state` comes from start_frame, and is left at the end. Fills `addresses`
 * from the leaf on.
 */
enum cut_cause cfi_walk(struct cfi *cfi, const struct address_space *space,
                        const struct stack_dump *dump, struct frame_state *state,
                        uint64_t addresses[MAX_UNWOUND_FRAMES], size_t *count);

#endif
