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
    packed_table_deinit(&profile->rows);
    homes_deinit(&profile->first_rows);
}

void profile_clear(struct profile *profile)
{
    profile_deinit(profile);
    profile_init(profile, profile->parts);
}

void profile_close(struct profile *profile)
{
    packed_table_close(&profile->rows);
    homes_deinit(&profile->first_rows);
    profile->first_rows = (struct homes){0};
}

uint32_t profile_add(struct profile *profile, const struct profile_key *key,
                     const struct profile_row *amounts)
{
    uint32_t number =
        packed_table_intern_at_home(&profile->rows, key, home_at(&profile->first_rows, key->stack));
    profile_row_add(packed_array_at(&profile->rows.records, number), amounts);
    return number;
}

uint32_t profile_add_for(struct profile *profile, string_id activity, const struct origin *origin,
                         struct descriptor descriptor, const struct profile_row *amounts)
{
    struct profile_key key = profile_key_of(profile, activity, origin, descriptor);
    return profile_add(profile, &key, amounts);
}
