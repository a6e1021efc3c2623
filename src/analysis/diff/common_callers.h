/*
 * Finds where the changes of several functions have one cause in their caller: they are by one
 * factor, or all of one file's calls, or the caller is new. That is never said of main.
 */
#ifndef ANALYSIS_DIFF_COMMON_CALLERS_H
#define ANALYSIS_DIFF_COMMON_CALLERS_H

#include "analysis/diff/comparison.h"

struct common_callers {
    const struct comparison *comparison;
    enum side_name to;
    struct table tree; /* Of the user's functions above the changes: parent, frame -> struct
                          changed_caller */
};

void common_callers_init(struct common_callers *callers, const struct comparison *comparison,
                         enum side_name to);
void common_callers_deinit(struct common_callers *callers);

/*
 * Give all pairs that changed, then the others, and then ask. `functions` are the user's in the
 * pair's stack, from the one that a change is put down to.
 */
void common_callers_add_changed(struct common_callers *callers, uint32_t id,
                                struct stack functions);
void common_callers_add_other(struct common_callers *callers, uint32_t id, struct stack functions);

/* The outermost such caller; or else the first function; or 0. */
frame_id common_caller_of(const struct common_callers *callers, struct stack functions);

#endif
