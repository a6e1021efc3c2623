#include "analysis/selection.h"

#include <stdlib.h>

#include "util/memory.h"

void selection_deinit(struct selection *selection)
{
    free((void *)selection->events);
}

static void choose(struct selection *selection, const struct syscall *syscall, enum family family,
                   enum weight weight, bool by_entry)
{
    struct syscall_choice *choice = &selection->syscalls[syscall_index(syscall)];
    selection->has_conflict |= choice->is_chosen && choice->weight != weight;
    choice->needs_entry = by_entry && (!choice->is_chosen || choice->needs_entry);
    choice->is_chosen = true;
    choice->chosen_as |= family == FAMILY_NONE ? 0 : 1U << family;
    choice->weight = weight;
}

static bool is_selected_by(const struct family_info *info, const char *word)
{
    return info->selector &&
           (strcmp(word, info->selector) == 0 || strcmp(word, EVERY_FAMILY_SELECTOR) == 0 ||
            (info->moves_bytes && strcmp(word, ALL_IO_SELECTOR) == 0));
}

/* Returns false if no family has that selector. */
static bool choose_families(struct selection *selection, const char *word, bool by_calls)
{
    bool is_found = false;
    for (enum family family = 0; family < FAMILY_COUNT; family++) {
        if (!is_selected_by(&family_table[family], word))
            continue;
        is_found = true;
        for (size_t i = 0; i < syscall_count; i++)
            if (family_counts_as(syscalls[i].family, family))
                choose(selection, &syscalls[i], family,
                       by_calls ? WEIGHT_CALLS : family_table[family].weight, false);
    }
    return is_found;
}

static const struct syscall *syscall_of_selector(const char *word)
{
    const struct syscall *syscall = syscall_event_of(slice_of(word)).syscall;
    syscall = syscall ? syscall : syscall_named(slice_of(word));
    return syscall_is_operation(syscall) && !strchr(word, '/') ? syscall : NULL;
}

int selector_since(const char *word)
{
    int since = 0;
    for (const struct family_info *info = family_table; info < family_table + FAMILY_COUNT; info++)
        since = is_selected_by(info, word) && info->since > since ? info->since : since;
    const struct syscall *syscall = syscall_of_selector(word);
    return syscall ? syscall_since(syscall) : since;
}

bool selection_add_selector(struct selection *selection, const char *word)
{
    if (choose_families(selection, word, strcmp(word, EVERY_FAMILY_SELECTOR) == 0))
        return true;
    const struct syscall *syscall = syscall_of_selector(word);
    if (!syscall)
        return false;
    bool by_entry =
        syscall->channel == VIA_SYSCALL && syscall_event_of(slice_of(word)).phase == SYSCALL_ENTRY;
    enum weight weight = family_table[syscall->family].weight;
    /* recvmmsg and sendmmsg return messages. */
    if (weight == WEIGHT_BYTES)
        weight = !syscall->returns_bytes ? WEIGHT_CALLS : by_entry ? WEIGHT_REQUESTED : weight;
    choose(selection, syscall, FAMILY_NONE, weight, by_entry);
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
    /* Bytes of the disk do not add up with those that were moved. */
    const unsigned disk = 1U << (UNIT_OF_EVENT + 1);
    for (size_t i = 0; i < syscall_count; i++)
        if (selection->syscalls[i].is_chosen)
            units |= selection->syscalls[i].weight == WEIGHT_DISK
                         ? disk
                         : 1U << weight_table[selection->syscalls[i].weight].unit;
    return (units & (units - 1)) != 0;
}

bool selection_finish(struct selection *selection, const enum weight *weight, struct error *error)
{
    selection->is_default = selection->event_count == 0;
    for (size_t i = 0; i < syscall_count; i++)
        selection->is_default &= !selection->syscalls[i].is_chosen;
    if (selection->is_default)
        choose_families(selection,
                        selection->shows_all_weights ? EVERY_FAMILY_SELECTOR : ALL_IO_SELECTOR,
                        false);

    for (size_t i = 0; i < syscall_count && selection->shows_all_weights; i++)
        if (syscall_returns_messages(&syscalls[i]))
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
        if (!selection->shows_all_weights || syscalls[i].returns_bytes || *weight == WEIGHT_DISK ||
            weight_table[*weight].unit != UNIT_BYTES)
            selection->syscalls[i].weight = *weight;
    return true;
}

bool is_stray_fault(const struct selection *selection, const struct syscall *kind)
{
    if (!kind || kind->family != FAMILY_FAULT)
        return false;
    for (size_t i = 0; i < syscall_count; i++)
        if (selection->syscalls[i].is_chosen && syscalls[i].family != FAMILY_FAULT)
            return true;
    return false;
}

bool selection_has_event(const struct selection *selection, struct slice name)
{
    for (size_t i = 0; i < selection->event_count; i++)
        if (slice_is(name, selection->events[i]))
            return true;
    return false;
}
