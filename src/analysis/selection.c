#include "analysis/selection.h"

#include <stdlib.h>

#include "util/memory.h"

const struct family_selector family_selectors[FAMILY_SELECTOR_COUNT] = {
    {"reads", FAMILY_READS},
    {"writes", FAMILY_WRITES},
    {"io", FAMILY_IO},
    {"syncs", FAMILY_SYNCS},
};

void selection_deinit(struct selection *selection)
{
    free((void *)selection->events);
}

static void choose(struct selection *selection, const struct syscall *syscall, uint8_t families,
                   bool by_entry)
{
    enum weight weight = by_entry ? WEIGHT_REQUESTED : WEIGHT_BYTES;
    /* Syncs move nothing, and recvmmsg and sendmmsg return messages. */
    if (!syscall->returns_bytes && !(families & FAMILY_IO))
        weight = WEIGHT_CALLS;

    struct syscall_choice *choice = &selection->syscalls[syscall_index(syscall)];
    selection->has_conflict |= choice->is_chosen && choice->weight != weight;
    choice->needs_entry = by_entry && (!choice->is_chosen || choice->needs_entry);
    choice->is_chosen = true;
    choice->families |= families;
    choice->weight = weight;
}

static void choose_family(struct selection *selection, uint8_t families)
{
    for (size_t i = 0; i < syscall_count; i++)
        if (syscalls[i].families & families)
            choose(selection, &syscalls[i], families, false);
}

bool selection_add_selector(struct selection *selection, const char *word)
{
    for (size_t i = 0; i < COUNT_OF(family_selectors); i++) {
        if (strcmp(word, family_selectors[i].name) == 0) {
            choose_family(selection, family_selectors[i].families);
            return true;
        }
    }

    struct syscall_event role = syscall_event_of(slice_of(word));
    const struct syscall *syscall = role.syscall ? role.syscall : syscall_named(slice_of(word));
    if (!syscall || !syscall->families || strchr(word, '/'))
        return false;
    choose(selection, syscall, 0, role.phase == SYSCALL_ENTRY);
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

static enum weight unit_of(enum weight weight)
{
    return weight == WEIGHT_REQUESTED ? WEIGHT_BYTES : weight;
}

static bool mixes_units(const struct selection *selection)
{
    unsigned units = selection->event_count ? 1U << WEIGHT_PERIOD : 0;
    for (size_t i = 0; i < syscall_count; i++)
        if (selection->syscalls[i].is_chosen)
            units |= 1U << unit_of(selection->syscalls[i].weight);
    return (units & (units - 1)) != 0;
}

bool selection_finish(struct selection *selection, const enum weight *weight, struct error *error)
{
    selection->is_default = selection->event_count == 0;
    for (size_t i = 0; i < syscall_count; i++)
        selection->is_default &= !selection->syscalls[i].is_chosen;
    if (selection->is_default)
        choose_family(selection, FAMILY_IO);
    if (selection->is_default && selection->shows_all_weights) {
        selection->has_opens = true;
        choose_family(selection, FAMILY_SYNCS);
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
            unit_of(*weight) != WEIGHT_BYTES)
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
