#include "util/slice.h"

enum {
    SHORT_TEXT = 128
};

const char *slice_find_slice(struct slice text, struct slice needle)
{
    if (text.size > SHORT_TEXT || needle.size < 2)
        return memmem(text.data, text.size, needle.data, needle.size);
    /* memmem first fills a table, which takes longer than searching a name does. */
    for (const char *at; (at = slice_find_char(text, needle.data[0]));
         text = slice_between(at + 1, slice_end(text)))
        if (slice_equals(slice_first(slice_between(at, slice_end(text)), needle.size), needle))
            return at;
    return NULL;
}
