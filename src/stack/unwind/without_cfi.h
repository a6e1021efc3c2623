/*
 * Rules for the code that libunwind finds no CFI for, or must not be asked about. They come from
 * libdw's reading of .debug_frame, from a frame pointer, or from inference.h.
 */
#ifndef STACK_UNWIND_WITHOUT_CFI_H
#define STACK_UNWIND_WITHOUT_CFI_H

#include "stack/unwind/rule.h"

/* The mapping holds the frame's address. */
struct unwind_rule rule_without_cfi(struct binaries *binaries, const struct mapping *mapping,
                                    const struct frame_state *frame);

/* Whether the frame's return address is the one that makecontext puts at the root of a stack. */
bool is_root_of_context(struct binaries *binaries, const struct mapping *mapping,
                        const struct frame_state *frame);

/*
 * The check on RULE_INFERRED: whether a function could return to just after this position.
 * Code that has no file cannot be checked, and passes.
 */
bool is_in_call(struct binaries *binaries, struct binary *binary, uint64_t position);

/* Whether a walk may go on at an address that a rule of this kind has given. */
static inline bool can_be_caller(struct binaries *binaries, const struct mapping *mapping,
                                 uint64_t address, enum rule_kind kind)
{
    return mapping && (kind != RULE_INFERRED ||
                       is_in_call(binaries, mapping->binary, position_in_binary(mapping, address)));
}

#endif
