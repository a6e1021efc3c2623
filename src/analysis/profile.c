#include "analysis/profile.h"

#include <stdlib.h>

#include "util/memory.h"

const char *const part_names[PART_COUNT] = {
    [PART_COMM] = "comm",       [PART_PID] = "pid",       [PART_TID] = "tid",
    [PART_SYSCALL] = "syscall", [PART_FD] = "fd",         [PART_FILE] = "file",
    [PART_STACK] = "stack",     [PART_FOLDER] = "folder", [PART_PEER] = "peer",
    [PART_ERRNO] = "errno",
};

void profile_init(struct profile *profile, unsigned parts)
{
    *profile = (struct profile){.parts = parts};
    table_init(&profile->other_rows, sizeof(uint32_t));
    /* Loops add the count to it, which C forbids for NULL. */
    RESERVE(profile->rows, profile->row_capacity, 1);
}

void profile_deinit(struct profile *profile)
{
    free(profile->rows);
    arena_deinit(&profile->histogram_memory);
    free(profile->first_rows);
    table_deinit(&profile->other_rows);
}

void profile_clear(struct profile *profile)
{
    profile_deinit(profile);
    profile_init(profile, profile->parts);
}

struct profile_row *profile_row_for(struct profile *profile, string_id activity,
                                    const struct origin *origin, struct descriptor descriptor)
{
    struct profile_key key = profile_key_of(profile, activity, origin, descriptor);
    return profile_row_at(profile, &key);
}

struct profile_row *profile_row_at(struct profile *profile, const struct profile_key *key)
{
    RESERVE_ZEROED(profile->first_rows, profile->first_row_capacity, (size_t)key->stack + 1);
    uint32_t *number = &profile->first_rows[key->stack];
    if (*number && memcmp(&profile->rows[*number - 1].key, key, sizeof *key) != 0)
        number = table_at(&profile->other_rows, KEY_OF(*key));
    if (*number == 0) {
        RESERVE(profile->rows, profile->row_capacity, profile->row_count + 1);
        profile->rows[profile->row_count++] = (struct profile_row){.key = *key};
        *number = (uint32_t)profile->row_count;
    }
    return &profile->rows[*number - 1];
}
