#include "input/text/frame_line.h"

#include "input/text/header.h"
#include "util/number.h"

/* perf pads addresses to 16 columns, after a tab or a blank. */
enum {
    ADDRESS_COLUMNS = 17
};

static bool starts_binary_name(struct slice text)
{
    return slice_starts(text, "/") || slice_starts(text, "[");
}

/* Paths and symbols can both hold parentheses, and a path's need not be balanced. */
static const char *find_binary_opening(struct slice text)
{
    if (!slice_ends(text, ")"))
        return NULL;

    /* Nearly always, the last parenthesis opens a path that has none. */
    const char *last = slice_find_last_char(text, '(');
    if (!last)
        return NULL;
    struct slice inside = slice_between(last + 1, slice_end(text) - 1);
    if (last > text.data && is_blank(last[-1]) && starts_binary_name(inside) &&
        !slice_find_char(inside, ')'))
        return last;

    const char *balanced = NULL;
    const char *last_path = NULL;
    int depth = 0;
    bool is_last_group = true;
    for (const char *at = slice_end(text) - 1; at > text.data; at--) {
        depth += (*at == ')') - (*at == '(');
        bool opens_last_group = depth == 0 && is_last_group;
        is_last_group &= depth != 0;
        if (*at != '(' || !is_blank(at[-1]))
            continue;
        bool is_path = starts_binary_name(slice_between(at + 1, slice_end(text)));
        if (depth == 0 && is_path)
            return at;
        if (opens_last_group)
            balanced = at;
        if (is_path && !last_path)
            last_path = at;
    }
    return balanced ? balanced : last_path;
}

static inline bool take_offset_suffix(struct slice *text, uint64_t *offset)
{
    const char *start = slice_end(*text);
    while (start > text->data && is_hex_digit(start[-1]))
        start--;
    struct slice digits = slice_between(start, slice_end(*text));
    struct slice rest = slice_between(text->data, start);
    if (!slice_drop_suffix(&rest, "+0x") || !take_hex(&digits, offset))
        return false;
    *text = rest;
    return true;
}

static struct slice known_name(struct slice name)
{
    return slice_is(name, "[unknown]") ? slice_first(name, 0) : name;
}

/* `text` follows the address, and has no blanks at its end. */
static void parse_names(struct slice text, struct frame_line *frame)
{
    frame->is_inlined = slice_drop_suffix(&text, " (inlined)");
    struct slice binary = slice_first(text, 0);
    const char *opening = find_binary_opening(text);
    bool is_cookie = slice_is(text, " (cookie)");
    if (opening && !is_cookie && (!frame->is_inlined || opening[1] == '/')) {
        binary = slice_between(opening + 1, slice_end(text) - 1);
        uint64_t offset_in_binary;
        take_offset_suffix(&binary, &offset_in_binary);
        text = slice_between(text.data, opening);
    }
    frame->binary = known_name(binary);
    text = slice_trim(text);
    frame->offset = 0;
    frame->has_offset = take_offset_suffix(&text, &frame->offset);
    frame->symbol = known_name(text);
}

struct frame_line frame_line_parse(struct slice line)
{
    struct frame_line frame = {0};
    struct slice text = slice_trim(line);
    take_hex(&text, &frame.address);
    parse_names(text, &frame);
    return frame;
}

bool parse_usual_frame_line(struct slice line, struct frame_line *frame)
{
    if (line.size <= ADDRESS_COLUMNS || line.data[0] != '\t' || line.data[ADDRESS_COLUMNS] != ' ')
        return false;
    struct slice address = slice_after(slice_first(line, ADDRESS_COLUMNS), 1);
    slice_drop_prefix(&address, "        ");
    address = slice_trim_start(address);
    if (!take_hex(&address, &frame->address) || address.size)
        return false;
    parse_names(slice_trim_end(slice_after(line, ADDRESS_COLUMNS)), frame);
    return true;
}

bool is_frame_line(struct slice line)
{
    struct slice text = slice_trim(line);
    struct slice rest = text;
    uint64_t address;
    if (!take_hex(&rest, &address) || (rest.size && !is_blank(rest.data[0])))
        return false;

    bool has_tab = line.data[0] == '\t';
    ptrdiff_t columns = rest.data - line.data;
    if (has_tab && columns == ADDRESS_COLUMNS)
        return true;
    /* A thread such as "dd" has a name that could be an address. */
    struct slice tail = frame_tail_of(rest);
    if (is_certain_header(line) || (tail.size && columns <= MAX_COMM_SIZE + 1))
        return false;
    if (has_tab || find_binary_opening(rest))
        return true;

    /* No tab and no binary: one of the two that remain must be convincing. */
    struct slice word = slice_between(text.data, rest.data);
    bool is_aligned = columns >= ADDRESS_COLUMNS;
    bool is_unlike_prose = word.size >= 3 && address > 0xff && !is_all_digits(word);
    bool has_digit = false;
    for (size_t i = 0; i < word.size; i++)
        has_digit |= is_digit(word.data[i]);
    bool is_one_symbol = rest.size && !slice_find_char(slice_trim(rest), ' ') &&
                         !slice_ends(rest, ":") && !is_all_digits(slice_trim(rest));
    return is_aligned ||
           (has_digit && (is_one_symbol || (is_unlike_prose && !slice_ends(rest, ":"))));
}

struct slice frame_tail_of(struct slice text)
{
    /* The last one, since -F+addr puts a column of the same form before it. */
    for (size_t end = slice_trim_end(text).size; end >= ADDRESS_COLUMNS;) {
        size_t start = end - ADDRESS_COLUMNS;
        size_t at = start;
        while (at < end && text.data[at] == ' ')
            at++;
        bool is_padded = at > start && at < end;
        while (is_padded && at < end && is_hex_digit(text.data[at]))
            at++;
        if (is_padded && at == end)
            return slice_after(text, start);
        const char *blank = slice_find_last_char(slice_first(text, end), ' ');
        end = blank ? slice_trim_end(slice_between(text.data, blank)).size : 0;
    }
    return slice_after(text, text.size);
}

static struct slice location_of(struct slice line, bool *is_inlined)
{
    struct slice text = slice_trim(line);
    *is_inlined = slice_drop_suffix(&text, " (inlined)");
    return slice_split(&text, " (discriminator ");
}

static bool ends_in_line_number(struct slice location)
{
    const char *colon = slice_find_last_char(location, ':');
    if (!colon)
        return false;
    struct slice number = slice_between(colon + 1, slice_end(location));
    return is_all_digits(number) || slice_is(number, "?");
}

bool is_source_line(struct slice line)
{
    bool is_inlined;
    struct slice location = location_of(line, &is_inlined);
    bool is_address = slice_ends(location, "]") && slice_find_char(location, '[');
    bool has_indent = slice_starts(line, "  ");
    return (is_address || ends_in_line_number(location)) &&
           (has_indent || !slice_find_char(location, ' ')) && !is_certain_header(line);
}

struct slice source_line_parse(struct slice line, bool *is_inlined)
{
    struct slice location = location_of(line, is_inlined);
    bool is_known = ends_in_line_number(location) && !slice_starts(location, "??") &&
                    !slice_starts(location, ":");
    return is_known ? location : slice_first(location, 0);
}

bool is_sample_extra(struct slice line)
{
    struct slice text = slice_trim_start(line);
    bool is_source_code = text.size > 1 && text.data[0] == '|' && is_digit(text.data[1]);
    bool is_branch_stack = slice_starts(text, "0x") && slice_find(text, "/0x");
    bool is_extra = slice_starts(text, "ABI:") || slice_starts(text, "metric:") || is_source_code ||
                    is_branch_stack;
    struct header header;
    return is_extra && !(header_parse(line, &header) && header.tid != UNKNOWN_ID);
}
