#include "util/utf8.h"

/* The size of the valid character that `text` starts with, or 0. */
static size_t character_size(struct slice text)
{
    static const uint32_t least_by_size[] = {0, 0, 0x80, 0x800, 0x10000};
    uint8_t lead = (uint8_t)text.data[0];
    if (lead < 0x80)
        return lead != 0;
    size_t size = lead >= 0xf8 ? 0 : lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc0 ? 2 : 0;
    if (size == 0 || size > text.size)
        return 0;

    uint32_t code = lead & 0x7fU >> size;
    for (size_t i = 1; i < size; i++) {
        if (((uint8_t)text.data[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | ((uint8_t)text.data[i] & 0x3fU);
    }
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= least_by_size[size] && code <= 0x10ffff && !is_surrogate ? size : 0;
}

void add_valid_utf8(struct buffer *out, struct slice text)
{
    while (text.size) {
        size_t size = character_size(text);
        buffer_add(out, size ? slice_first(text, size) : SLICE("\xef\xbf\xbd"));
        text = slice_after(text, size ? size : 1);
    }
}
