#include "analysis/set_apart.h"

#include "util/memory.h"

const struct apart_info apart_table[APART_COUNT] = {
    [APART_RETRIES] = {"retries", "EAGAIN and interrupted calls"},
    [APART_WAKE_UPS] = {"wake_ups", "eventfd and timerfd wake-ups"},
    [APART_PSEUDO_FILES] = {"pseudo_files", "calls on /proc and /sys"},
};

/* Some names under /proc are links to ordinary files. */
static bool is_in_procfs(struct slice file)
{
    static const char *const links[] = {"/fd/", "/root/", "/cwd/", "/map_files/"};
    if (!slice_starts(file, "/proc/"))
        return false;
    for (size_t i = 0; i < COUNT_OF(links); i++)
        if (slice_find(file, links[i]))
            return false;
    return !slice_ends(file, "/exe");
}

enum apart apart_by_file(struct slice file)
{
    if (slice_is(file, "[eventfd]") || slice_is(file, "[timerfd]"))
        return APART_WAKE_UPS;
    return (slice_starts(file, "/sys/") || is_in_procfs(file)) && !slice_find(file, "/../")
               ? APART_PSEUDO_FILES
               : NOT_APART;
}

bool is_left_out(const struct health *health, enum apart apart)
{
    return (apart == APART_RETRIES && health->retries_left_out) ||
           (apart == APART_WAKE_UPS && health->wake_ups_left_out);
}
