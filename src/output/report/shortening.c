#include "output/report/shortening.h"

#include <stdlib.h>

#include "util/utf8.h"

struct shortened {
    struct buffer whole;
    size_t difference; /* 1 + the last place where it parts from one that looks alike; or 0. */
};

static void find_alike(struct shortened *all, const struct buffer *shown, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct slice own = buffer_slice(&all[i].whole);
        all[i].difference = 0;
        for (size_t j = 0; j < count; j++) {
            struct slice other = buffer_slice(&all[j].whole);
            if (!slice_equals(buffer_slice(&shown[i]), buffer_slice(&shown[j])) ||
                slice_equals(own, other))
                continue;
            size_t same = 0;
            while (same < own.size && same < other.size && own.data[same] == other.data[same])
                same++;
            all[i].difference = same >= all[i].difference ? same + 1 : all[i].difference;
        }
    }
}

/* Its start, the part from just before a place, and its end. */
static void show_around(struct buffer *out, struct slice name, size_t place, size_t width)
{
    size_t from = place > width / 8 ? place - width / 8 : 0;
    while (from && (name.data[from] & 0xc0) == 0x80)
        from--;
    out->size = 0;
    add_clipped(out, slice_first(name, from), width / 5);
    add_fitted(out, slice_after(name, from), width - text_width(buffer_slice(out)));
}

void shorten_apart(struct buffer *names, size_t count, size_t width)
{
    struct shortened *all = must_calloc(count + 1, sizeof *all);
    for (size_t i = 0; i < count; i++) {
        add_harmless(&all[i].whole, buffer_slice(&names[i]));
        names[i].size = 0;
        add_fitted(&names[i], buffer_slice(&all[i].whole), width);
    }
    for (int round = 0; round < 2 && width != SIZE_MAX; round++) {
        find_alike(all, names, count);
        for (size_t i = 0; i < count; i++) {
            struct slice whole = buffer_slice(&all[i].whole);
            if (all[i].difference && round == 0)
                show_around(&names[i], whole, all[i].difference - 1, width);
            else if (all[i].difference)
                buffer_set(&names[i], whole);
        }
    }
    for (size_t i = 0; i < count; i++)
        buffer_deinit(&all[i].whole);
    free(all);
}

void free_names(struct buffer *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        buffer_deinit(&names[i]);
    free(names);
}
