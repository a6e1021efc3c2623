#include "analysis/diff/like_inputs.h"

static bool has_event(const struct summary *summary, const char *name)
{
    /* A recording has a row only for the entry of an operation. */
    struct syscall_event role = syscall_event_of(slice_of(name));
    if (summary->health->live_recordings && !summary->health->baseline_inputs &&
        !(role.phase == SYSCALL_ENTRY && role.syscall && role.syscall->family != FAMILY_NONE))
        return false;
    for (size_t i = 0; i < summary->event_type_count; i++)
        if (summary->events[i].count &&
            slice_is(store_string(summary->store, summary->events[i].type->name), name))
            return true;
    return id_set_has(&summary->declared_events, store_add_string(summary->store, slice_of(name)));
}

/* Where an event was not recorded or not kept, its count is not zero but unknown. */
static bool check_events(const struct diff_job *job, struct error *error)
{
    for (size_t i = 0; i < job->selection->event_count; i++)
        for (enum side_name side = BASE; side < SIDE_COUNT; side++)
            if (!has_event(job->sides[side].summary, job->selection->events[i]))
                return fail(error, "%s has no %s, and does not say that there was none; %s",
                            job->sides[side].name, job->selection->events[i],
                            job->sides[side].summary->health->baseline_inputs
                                ? "export it with the same -e"
                                : "record that event on both sides");
    return true;
}

static bool lacks_file_names(const struct diff_job *job, enum side_name side)
{
    const struct health *health = job->sides[side].summary->health;
    return health->folded_inputs || (!health->naming.opens && !health->live_recordings &&
                                     job->sides[other_side(side)].summary->health->naming.opens);
}

/* An export of format version 1 says that it is a selection, and not which. */
static bool check_unknown_scope(const struct diff_job *job, enum side_name side,
                                struct notes *notes, struct error *error)
{
    const struct side *own = &job->sides[side];
    /* A baseline lists its syscalls, so only a filter makes it a selection. */
    bool may_be_repeated = filter_is_active(job->filter) ||
                           (!job->selection->is_default && !own->summary->health->baseline_inputs);
    if (!may_be_repeated && scope_is_whole(&job->sides[other_side(side)].summary->scope))
        return fail(error,
                    "%s holds only a selection; give diff the selectors and filters that it was "
                    "exported with",
                    own->name);
    notes_add(notes, NOTE_WARNING,
              "%s holds only a selection, and does not say which; export it again to have that "
              "checked",
              own->name);
    return true;
}

static bool check_scope(const struct diff_job *job, enum side_name side, struct notes *notes,
                        struct error *error)
{
    const struct scope *own = &job->sides[side].summary->scope;
    const struct scope *other = &job->sides[other_side(side)].summary->scope;
    if (scope_has_option(own, UNKNOWN_CLAUSE) && !check_unknown_scope(job, side, notes, error))
        return false;
    struct buffer words = {0};
    if (!scope_has_option(other, UNKNOWN_CLAUSE))
        list_unmatched_clauses(&words, own, &job->filter->scope, other);
    bool ok = !words.size ||
              fail(error, "%s holds only a selection; give diff what it was exported with: %s",
                   job->sides[side].name, buffer_string(&words));
    buffer_deinit(&words);
    return ok;
}

bool check_like_inputs(const struct diff_job *job, struct notes *notes, struct error *error)
{
    for (enum side_name side = BASE; side < SIDE_COUNT; side++) {
        if (!check_scope(job, side, notes, error))
            return false;
        if (job->filter->glob_uses && lacks_file_names(job, side))
            return fail(error, "%s: %s has no file names",
                        job->filter->glob_uses & 1U << GLOB_FILE ? "--file" : "--ignore-file",
                        job->sides[side].name);
    }
    return check_events(job, error);
}
