#include "analysis/profile.h"

const char *const part_names[PART_COUNT] = {
    [PART_COMM] = "comm",       [PART_PID] = "pid",       [PART_TID] = "tid",
    [PART_SYSCALL] = "syscall", [PART_FD] = "fd",         [PART_FILE] = "file",
    [PART_STACK] = "stack",     [PART_FOLDER] = "folder", [PART_PEER] = "peer",
    [PART_ERRNO] = "errno",
};

void profile_init(struct profile *profile, unsigned parts)
{
    *profile = (struct profile){.parts = parts};
    PACKED_TABLE_INIT(&profile->rows, struct profile_row);
}

void profile_deinit(struct profile *profile)
{
    profile_close(profile);
    packed_table_deinit(&profile->rows);
}

void profile_clear(struct profile *profile)
{
    profile_deinit(profile);
    profile_init(profile, profile->parts);
}

void profile_close(struct profile *profile)
{
    packed_table_close(&profile->rows);
    homes_deinit(&profile->by_stack);
    homes_deinit(&profile->by_file);
    profile->by_stack = profile->by_file = (struct homes){0};
}

static void settle_for_good(struct profile *profile)
{
    for (uint32_t i = 0; i < profile_row_count(profile); i++) {
        struct profile_row settled = profile_row(profile, i);
        *(struct profile_row *)packed_array_at(&profile->rows.records, i) = settled;
    }
    profile->is_settled = false;
}

void profile_settle(struct profile *profile, const bool counts[SYSCALL_LIMIT])
{
    /* Else nothing has been added since, and the earlier answers hold. */
    if (!profile->is_settled)
        memcpy(profile->counts_unanswered, counts, sizeof profile->counts_unanswered);
    profile->is_settled = true;
}

static void add_unlimited(uint64_t *restrict sums, const uint64_t *restrict more)
{
#pragma GCC unroll 16
    for (size_t weight = 0; weight < WEIGHT_COUNT; weight++)
        sums[weight] += more[weight];
}

uint32_t profile_add(struct profile *profile, const struct profile_key *key,
                     const struct profile_row *amounts)
{
    if (profile->is_settled)
        settle_for_good(profile);
    uint64_t bits = amounts->unanswered;
#pragma GCC unroll 16
    for (size_t weight = 0; weight < WEIGHT_COUNT; weight++)
        bits |= amounts->weights[weight];
    profile->bound = saturating_add(profile->bound, bits);

    uint32_t number =
        packed_table_try_home(&profile->rows, key, home_at(&profile->by_stack, key->stack));
    if (number == TABLE_MISSING)
        number =
            packed_table_intern_at_home(&profile->rows, key, home_at(&profile->by_file, key->file));
    struct profile_row *row = packed_array_at(&profile->rows.records, number);
    if (profile->bound > SUM_LIMIT / 2) {
        profile_row_add(row, amounts);
        return number;
    }
    /* No weight is near its limit, and so they can be added several at a time. */
    add_unlimited(row->weights, amounts->weights);
    profile_row_add_rest(row, amounts);
    return number;
}

uint32_t profile_add_for(struct profile *profile, string_id activity, const struct origin *origin,
                         struct descriptor descriptor, const struct profile_row *amounts)
{
    struct profile_key key = profile_key_of(profile, activity, origin, descriptor);
    return profile_add(profile, &key, amounts);
}
