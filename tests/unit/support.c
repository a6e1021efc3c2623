#include "support.h"

#include "util/hash.h"

enum {
    SHOWN_BYTES = 160
};

uint64_t random_below(uint64_t *seed, uint64_t bound)
{
    ++*seed;
    return hash_bytes_portable((struct slice){(const char *)seed, sizeof *seed}) % bound;
}

void assert_slice_equal(struct slice actual, const char *expected)
{
    size_t same = 0;
    while (same < actual.size && actual.data[same] == expected[same])
        same++;
    if (!slice_is(actual, expected)) {
        size_t from = same > SHOWN_BYTES / 2 ? same - SHOWN_BYTES / 2 : 0;
        struct slice shown = slice_first(slice_after(actual, from), SHOWN_BYTES);
        print_error("\"%.*s\" != \"%.*s\"\n", (int)shown.size, shown.data, SHOWN_BYTES,
                    expected + from);
    }
    assert_true(slice_is(actual, expected));
}
