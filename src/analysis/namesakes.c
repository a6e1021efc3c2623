#include "analysis/namesakes.h"

#include "util/buffer.h"

struct group {
    uint32_t newest; /* A member's id, plus 1. Each member's value is the one before. */
    unsigned parts;
};

void namesakes_init(struct namesakes *namesakes)
{
    table_init(&namesakes->groups, sizeof(struct group));
    table_init(&namesakes->members, sizeof(uint32_t));
}

void namesakes_deinit(struct namesakes *namesakes)
{
    table_deinit(&namesakes->groups);
    table_deinit(&namesakes->members);
}

struct slice last_parts(struct slice path, unsigned count)
{
    size_t start = path.size;
    while (count && start && (path.data[start - 1] != '/' || --count))
        start--;
    return slice_after(path, start);
}

void namesakes_add(struct namesakes *namesakes, struct slice name, struct slice path)
{
    uint32_t number = table_intern(&namesakes->groups, name);
    struct buffer key = {0};
    buffer_add(&key, KEY_OF(number));
    buffer_add(&key, path);
    uint32_t known = namesakes->members.count;
    uint32_t id = table_intern(&namesakes->members, buffer_slice(&key));
    buffer_deinit(&key);
    if (id < known)
        return;

    struct group *group = table_value(&namesakes->groups, number);
    *(uint32_t *)table_value(&namesakes->members, id) = group->newest;
    for (uint32_t at = group->newest; at;
         at = *(uint32_t *)table_value(&namesakes->members, at - 1)) {
        struct slice other = slice_after(table_key(&namesakes->members, at - 1), sizeof number);
        while (slice_equals(last_parts(path, group->parts), last_parts(other, group->parts)))
            group->parts++;
    }
    group->newest = id + 1;
}

unsigned telling_parts(const struct namesakes *namesakes, struct slice name)
{
    const struct group *group = table_get(&namesakes->groups, name);
    return group ? group->parts : 0;
}
