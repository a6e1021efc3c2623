/* Which calls and events to count, and by which weight. docs/usage.md lists the selectors. */
#ifndef ANALYSIS_SELECTION_H
#define ANALYSIS_SELECTION_H

#include "analysis/profile.h"
#include "util/error.h"

#define ALL_IO_SELECTOR "io"
#define EVERY_FAMILY_SELECTOR "all"

struct syscall_choice {
    bool is_chosen;
    bool needs_entry;   /* Chosen as sys_enter_NAME, so a lone exit does not count. */
    unsigned chosen_as; /* 1 << family, for each whose selector chose it; 0 if only its name did */
    enum weight weight;
};

/* A zeroed one is empty. Add to it, then call selection_finish. */
struct selection {
    struct syscall_choice syscalls[SYSCALL_LIMIT];
    const char **events; /* Borrowed names. */
    size_t event_count;
    size_t event_capacity;
    enum weight event_weight;
    bool is_default; /* Nothing was asked for: all I/O, or else the first event. */
    bool has_conflict;
    bool is_narrowed_later; /* By selectors, which may ask a version 1 input for its opens. */

    /* Set it to show several weights side by side. The default is then every family. */
    bool shows_all_weights;
};

void selection_deinit(struct selection *selection);

/* Returns false if `word` is not a selector. */
bool selection_add_selector(struct selection *selection, const char *word);

/* The format version of the first release that took `word` for a selector; 0 if none does. */
int selector_since(const char *word);

void selection_add_event(struct selection *selection, const char *name);

/* `weight` is NULL for each selector's default. Fails if those are in different units. */
bool selection_finish(struct selection *selection, const enum weight *weight, struct error *error);

/* A copy belongs to its source when only reads are asked for, and else to its destination. */
static inline bool goes_by_source(const struct selection *selection, const struct syscall *kind)
{
    return kind->family == FAMILY_COPY &&
           selection->syscalls[syscall_index(kind)].chosen_as == 1U << FAMILY_READ;
}

/*
 * A cold start always has a few faults where no stack is whole: in a library's constructors, which
 * lack unwind tables, or in an interpreter that has yet to link its frame. Those are worth a
 * warning only to someone who asks for faults alone. `kind` may be NULL.
 */
bool is_stray_fault(const struct selection *selection, const struct syscall *kind);

bool selection_has_event(const struct selection *selection, struct slice name);

#endif
