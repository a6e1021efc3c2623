#include "analysis/selection.h"

#include <stdlib.h>

#include "util/memory.h"

void selection_deinit(struct selection *selection)
{
    free((void *)selection->events);
}

static void choose(struct selection *selection, const struct syscall *syscall, enum family family,
                   bool by_entry)
{
    enum weight weight = by_entry ? WEIGHT_REQUESTED : WEIGHT_BYTES;
    /* Syncs move nothing, and recvmmsg and sendmmsg return messages. */
    if (!syscall->returns_bytes && !family_table[family].moves_bytes)
        weight = WEIGHT_CALLS;

    struct syscall_choice *choice = &selection->syscalls[syscall_index(syscall)];
    selection->has_conflict |= choice->is_chosen && choice->weight != weight;
    choice->needs_entry = by_entry && (!choice->is_chosen || choice->needs_entry);
    choice->is_chosen = true;
    choice->chosen_as |= family == FAMILY_NONE ? 0 : 1U << family;
    choice->weight = weight;
}

/* Returns false if no family has that selector. */
static bool choose_families(struct selection *selection, const char *word)
{
    bool is_found = false;
    for (enum family family = 0; family < FAMILY_COUNT; family++) {
        const struct family_info *info = &family_table[family];
        if (!info->selector || !(strcmp(word, info->selector) == 0 ||
                                 (info->moves_bytes && strcmp(word, ALL_IO_SELECTOR) == 0)))
            continue;
        is_found = true;
        for (size_t i = 0; i < syscall_count; i++)
            if (family_counts_as(syscalls[i].family, family))
                choose(selection, &syscalls[i], family, false);
    }
    return is_found;
}

bool selection_add_selector(struct selection *selection, const char *word)
{
    if (choose_families(selection, word))
        return true;
    struct syscall_event role = syscall_event_of(slice_of(word));
    const struct syscall *syscall = role.syscall ? role.syscall : syscall_named(slice_of(word));
    if (!syscall_is_selectable(syscall) || strchr(word, '/'))
        return false;
    choose(selection, syscall, FAMILY_NONE, role.phase == SYSCALL_ENTRY);
    return true;
}

void selection_add_event(struct selection *selection, const char *name)
{
    RESERVE(selection->events, selection->event_capacity, selection->event_count + 1);
    selection->events[selection->event_count++] = name;
}

/* An event has only a period and a count. A syscall's tracepoint can give more as a selector. */
static void turn_events_into_selectors(struct selection *selection)
{
    size_t kept = 0;
    for (size_t i = 0; i < selection->event_count; i++) {
        const char *name = selection->events[i];
        if (!strchr(name, ':') || !selection_add_selector(selection, name))
            selection->events[kept++] = name;
    }
    selection->event_count = kept;
}

static bool mixes_units(const struct selection *selection)
{
    unsigned units = selection->event_count ? 1U << UNIT_OF_EVENT : 0;
    for (size_t i = 0; i < syscall_count; i++)
        if (selection->syscalls[i].is_chosen)
            units |= 1U << weight_table[selection->syscalls[i].weight].unit;
    return (units & (units - 1)) != 0;
}

bool selection_finish(struct selection *selection, const enum weight *weight, struct error *error)
{
    selection->is_default = selection->event_count == 0;
    for (size_t i = 0; i < syscall_count; i++)
        selection->is_default &= !selection->syscalls[i].is_chosen;
    if (selection->is_default)
        choose_families(selection, ALL_IO_SELECTOR);
    if (selection->is_default && selection->shows_all_weights) {
        selection->has_opens = true;
        choose_families(selection, family_table[FAMILY_SYNC].selector);
    }

    for (size_t i = 0; i < syscall_count && selection->shows_all_weights; i++)
        if (!syscalls[i].returns_bytes)
            selection->syscalls[i].weight = WEIGHT_CALLS;

    selection->event_weight = weight ? *weight : WEIGHT_PERIOD;
    if (!weight) {
        return selection->shows_all_weights ||
               !(selection->has_conflict || mixes_units(selection)) ||
               fail(error,
                    "the selectors have different default weights; choose one with --weight");
    }

    if (*weight != WEIGHT_CALLS)
        turn_events_into_selectors(selection);
    for (size_t i = 0; i < syscall_count; i++)
        if (!selection->shows_all_weights || syscalls[i].returns_bytes ||
            weight_table[*weight].unit != UNIT_BYTES)
            selection->syscalls[i].weight = *weight;
    return true;
}

bool selection_has_event(const struct selection *selection, struct slice name)
{
    for (size_t i = 0; i < selection->event_count; i++)
        if (slice_is(name, selection->events[i]))
            return true;
    return false;
}
