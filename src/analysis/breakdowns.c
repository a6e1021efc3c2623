#include "analysis/breakdowns.h"

void breakdowns_init(struct breakdowns *breakdowns)
{
    memset(breakdowns, 0, sizeof *breakdowns);
    profile_init(&breakdowns->by_process, 1U << PART_PID);
    profile_init(&breakdowns->by_peer, 1U << PART_PEER);
    profile_init(&breakdowns->by_error, 1U << PART_ERRNO);
    table_init(&breakdowns->names, sizeof(string_id));
}

void breakdowns_deinit(struct breakdowns *breakdowns)
{
    profile_deinit(&breakdowns->by_process);
    profile_deinit(&breakdowns->by_peer);
    profile_deinit(&breakdowns->by_error);
    table_deinit(&breakdowns->names);
    timings_deinit(&breakdowns->timings);
}

static void add_to_process(struct breakdowns *breakdowns, struct profile_key key,
                           const struct origin *origin, const struct profile_row *amounts)
{
    key.pid = origin->pid;
    key.comm = origin->pid == origin->tid ? origin->comm : EMPTY_STRING;
    uint32_t known = profile_row_count(&breakdowns->by_process);
    if (profile_add(&breakdowns->by_process, &key, amounts) == known) {
        string_id *name = table_at(&breakdowns->names, KEY_OF(origin->pid));
        *name = key.comm != EMPTY_STRING || *name == EMPTY_STRING ? origin->comm : *name;
    }
}

void breakdowns_add(struct breakdowns *breakdowns, string_id activity, const struct sum *sum,
                    const struct profile_row *amounts)
{
    /* In the place of a stack, the syscall finds a row without hashing. */
    const struct profile_key key = {activity, .stack = amounts->syscall};
    if (sum->origin.pid != UNKNOWN_ID)
        add_to_process(breakdowns, key, &sum->origin, amounts);
    if (sum->peer != EMPTY_STRING)
        profile_add(&breakdowns->by_peer,
                    &(struct profile_key){activity, .stack = key.stack, .peer = sum->peer},
                    amounts);
    if (sum->error > 0)
        profile_add(&breakdowns->by_error,
                    &(struct profile_key){activity, .stack = key.stack, .error = sum->error},
                    amounts);
}
