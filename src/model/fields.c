#include "model/fields.h"

#include "util/number.h"
#include "util/utf8.h"

static bool needs_escape(char c)
{
    return c == '"' || c == '\\' || (uint8_t)c < ' ';
}

static void add_string(struct buffer *out, struct slice text)
{
    char *room = buffer_room(out, text.size + 1);
    *room++ = '"';
    size_t copied = 0;
    for (; copied < text.size && (int8_t)text.data[copied] > 0 && !needs_escape(text.data[copied]);
         copied++)
        room[copied] = text.data[copied];
    out->size += copied + 1;
    text = slice_after(text, copied);
    while (text.size) {
        size_t plain = 0;
        while (plain < text.size && !needs_escape(text.data[plain]))
            plain++;
        add_valid_utf8(out, slice_first(text, plain));
        if (plain < text.size)
            buffer_printf(out, "\\u%04x", (unsigned)text.data[plain++]);
        text = slice_after(text, plain);
    }
    buffer_add_char(out, '"');
}

static void add_number(struct buffer *out, uint64_t number, bool is_signed)
{
    if (is_signed)
        buffer_add_signed(out, (int64_t)number);
    else
        buffer_add_decimal(out, number);
}

uint64_t field_item(const struct field *field, size_t index)
{
    uint64_t item = 0;
    memcpy(&item, field->items.data + index * field->item_size, field->item_size);
    uint64_t sign = field->is_signed ? UINT64_C(1) << (8 * field->item_size - 1) : 0;
    return (item ^ sign) - sign;
}

/* The kernel also copies messages and output buffers. A failed copy leaves stale bytes. */
static bool shows_text(const struct field *field)
{
    if (!field->has_text || !field->is_copy)
        return field->has_text;
    return (slice_find(field->name, "name") || slice_find(field->name, "path")) &&
           !slice_has_controls(field->text);
}

void add_field_value(struct buffer *out, const struct field *field)
{
    if (shows_text(field)) {
        add_string(out, field->text);
    } else if (!field->item_size) {
        add_number(out, field->number, field->is_signed);
    } else {
        buffer_add_char(out, '[');
        for (size_t i = 0; i < field_item_count(field); i++) {
            buffer_add(out, i ? SLICE(",") : SLICE(""));
            add_number(out, field_item(field, i), field->is_signed);
        }
        buffer_add_char(out, ']');
    }
}

static bool add_member(void *context, const struct field *field)
{
    struct buffer *out = context;
    if (field->has_number || field->item_size || shows_text(field)) {
        add_string(out, field->name);
        buffer_add_char(out, ':');
        add_field_value(out, field);
        buffer_add_char(out, ',');
    }
    return true;
}

void add_fields(struct buffer *out, const struct payload *payload)
{
    size_t start = out->size;
    buffer_add_char(out, '{');
    if (payload->walk)
        payload->walk(payload, add_member, out);
    if (out->size == start + 1)
        out->size = start;
    else
        out->data[out->size - 1] = '}';
}

/* Takes a string as it stands, with its escapes. */
static bool take_string(struct slice *text, struct slice *string)
{
    const char *end = slice_drop_prefix(text, "\"") ? slice_find_char(*text, '"') : NULL;
    if (!end)
        return false;
    *string = slice_between(text->data, end);
    *text = slice_after(*text, string->size + 1);
    return true;
}

static struct slice without_escapes(struct slice string, struct buffer *scratch)
{
    enum {
        CODE_DIGITS = 4
    };
    if (!slice_find_char(string, '\\'))
        return string;
    while (string.size) {
        buffer_add(scratch, slice_split(&string, "\\u"));
        struct slice digits = slice_first(string, CODE_DIGITS);
        string = slice_after(string, digits.size);
        uint64_t code;
        if (take_hex(&digits, &code))
            buffer_add_char(scratch, (char)(code & 0x7f));
    }
    return buffer_slice(scratch);
}

static bool take_value(struct slice *text, struct buffer *scratch, struct field *field)
{
    scratch->size = 0;
    if (take_string(text, &field->text)) {
        field->text = without_escapes(field->text, scratch);
        return field->has_text = true;
    }
    if (!slice_drop_prefix(text, "[")) {
        field->is_signed = slice_starts(*text, "-");
        return field->has_number = take_integer(text, &field->number);
    }
    do {
        field->is_signed |= slice_starts(*text, "-");
        uint64_t item;
        if (take_integer(text, &item))
            buffer_add(scratch, KEY_OF(item));
    } while (slice_drop_prefix(text, ","));
    field->items = buffer_slice(scratch);
    field->item_size = sizeof(uint64_t);
    return slice_drop_prefix(text, "]");
}

void walk_stored_fields(struct slice fields, struct buffer *scratch, field_visitor *visit,
                        void *context)
{
    for (const char *mark = "{"; slice_drop_prefix(&fields, mark); mark = ",") {
        struct field field = {.text = SLICE("")};
        if (!take_string(&fields, &field.name) || !slice_drop_prefix(&fields, ":") ||
            !take_value(&fields, scratch, &field) || !visit(context, &field))
            return;
    }
}
