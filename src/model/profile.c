#include "model/profile.h"

const char *const weight_names[WEIGHT_COUNT] = {
    [WEIGHT_BYTES] = "bytes", [WEIGHT_REQUESTED] = "requested", [WEIGHT_CALLS] = "calls",
    [WEIGHT_TIME] = "time",   [WEIGHT_ERRORS] = "errors",       [WEIGHT_PERIOD] = "period",
};

const char *const part_names[PART_COUNT] = {
    [PART_COMM] = "comm",       [PART_PID] = "pid", [PART_TID] = "tid",
    [PART_SYSCALL] = "syscall", [PART_FD] = "fd",   [PART_STACK] = "stack",
};

void profile_init(struct profile *profile, unsigned parts)
{
    table_init(&profile->rows, sizeof(struct profile_row));
    profile->parts = parts;
}

void profile_deinit(struct profile *profile)
{
    table_deinit(&profile->rows);
}

struct profile_row *profile_row_for(struct profile *profile, string_id activity,
                                    const struct origin *origin, int32_t fd)
{
    struct profile_key key = {
        .activity = activity,
        .comm = profile_keeps(profile, PART_COMM) ? origin->comm : 0,
        .pid = profile_keeps(profile, PART_PID) ? origin->pid : 0,
        .tid = profile_keeps(profile, PART_TID) ? origin->tid : 0,
        .fd = profile_keeps(profile, PART_FD) ? fd : 0,
        .stack = profile_keeps(profile, PART_STACK) ? origin->stack : 0,
    };
    return table_at(&profile->rows, KEY_OF(key));
}
