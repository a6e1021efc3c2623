#include "util/utf8.h"

struct character {
    uint32_t code;
    size_t size; /* 1 if it is not valid. */
    bool is_valid;
};

static struct character first_character(struct slice text)
{
    static const uint32_t least_by_size[] = {0, 0, 0x80, 0x800, 0x10000};
    uint8_t lead = (uint8_t)text.data[0];
    struct character byte = {lead, 1, lead && lead < 0x80};
    size_t size = lead >= 0xf8 ? 0 : lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc0 ? 2 : 0;
    if (size == 0 || size > text.size)
        return byte;

    uint32_t code = lead & 0x7fU >> size;
    for (size_t i = 1; i < size; i++) {
        if (((uint8_t)text.data[i] & 0xc0) != 0x80)
            return byte;
        code = code << 6 | ((uint8_t)text.data[i] & 0x3fU);
    }
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= least_by_size[size] && code <= 0x10ffff && !is_surrogate
               ? (struct character){code, size, true}
               : byte;
}

void add_code_point(struct buffer *out, uint32_t code)
{
    unsigned following = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    buffer_add_char(out, (char)(code >> 6 * following | (following ? 0xff80U >> following : 0)));
    while (following--)
        buffer_add_char(out, (char)(0x80 | (code >> 6 * following & 0x3f)));
}

void add_valid_utf8(struct buffer *out, struct slice text)
{
    size_t ascii = 0;
    while (ascii < text.size && (int8_t)text.data[ascii] > 0)
        ascii++;
    buffer_add(out, slice_first(text, ascii));
    for (text = slice_after(text, ascii); text.size;) {
        struct character next = first_character(text);
        buffer_add(out, next.is_valid ? slice_first(text, next.size) : SLICE("\xef\xbf\xbd"));
        text = slice_after(text, next.size);
    }
}

/*
 * Beyond ASCII: those that terminals obey, those that reorder or break a line, and XML's outcasts.
 */
static bool is_wide_control(uint32_t code)
{
    return (code >= 0x80 && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069) || code == 0xfffe || code == 0xffff;
}

void add_harmless(struct buffer *out, struct slice text)
{
    while (text.size) {
        struct character next = first_character(text);
        if (!next.is_valid || next.code < ' ' || next.code == 0x7f)
            buffer_printf(out, "\\x%02x", next.code);
        else if (is_wide_control(next.code))
            buffer_printf(out, "\\u%04x", next.code);
        else
            buffer_add(out, slice_first(text, next.size));
        text = slice_after(text, next.size);
    }
}

/* Takes characters off `text` for as long as they fit `room`. Returns their width. */
static size_t take_width(struct slice *text, size_t room)
{
    size_t width = 0;
    while (text->size) {
        struct character next = first_character(*text);
        size_t columns = next.code >= 0x1100 ? 2 : 1;
        if (columns > room - width)
            break;
        width += columns;
        *text = slice_after(*text, next.size);
    }
    return width;
}

size_t text_width(struct slice text)
{
    return take_width(&text, SIZE_MAX);
}

void add_fitted(struct buffer *out, struct slice text, size_t width)
{
    const struct slice dots = SLICE("...");
    size_t whole = text_width(text);
    if (whole <= width || width < dots.size) {
        buffer_add(out, text);
        return;
    }
    struct slice rest = text;
    size_t kept = take_width(&rest, (width - dots.size) / 3);
    buffer_add(out, slice_between(text.data, rest.data));
    buffer_add(out, dots);
    size_t excess = whole - kept - (width - dots.size - kept);
    if (take_width(&rest, excess) < excess)
        take_width(&rest, 2);
    buffer_add(out, rest);
}

void add_clipped(struct buffer *out, struct slice text, size_t width)
{
    const struct slice dots = SLICE("..");
    struct slice rest = text;
    take_width(&rest, text_width(text) <= width || width < dots.size ? width : width - dots.size);
    buffer_add(out, slice_between(text.data, rest.data));
    buffer_add(out, rest.size ? dots : SLICE(""));
}
