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

struct field_search {
    const char *name;
    struct field *result;
    bool found;
};

static bool keep_if_named(void *context, const struct field *field)
{
    struct field_search *search = context;
    search->found = slice_is(field->name, search->name);
    if (search->found)
        *search->result = *field;
    return !search->found;
}

bool payload_field(const struct payload *payload, const char *name, struct field *field)
{
    struct field_search search = {name, field, false};
    if (payload->walk)
        payload->walk(payload, keep_if_named, &search);
    return search.found;
}

struct shown_walk {
    field_visitor *visit;
    void *context;
};

static bool visit_if_shown(void *context, const struct field *field)
{
    const struct shown_walk *walk = context;
    struct field shown = *field;
    /* The kernel also copies messages and output buffers. A failed copy leaves stale bytes. */
    if (field->has_text && field->is_copy)
        shown.has_text = (slice_find(field->name, "name") || slice_find(field->name, "path")) &&
                         !slice_has_controls(field->text);
    shown.has_number &= !shown.has_text;
    return !(shown.has_text || shown.has_number || shown.item_size) ||
           walk->visit(walk->context, &shown);
}

void walk_shown_fields(const struct payload *payload, field_visitor *visit, void *context)
{
    if (payload->walk)
        payload->walk(payload, visit_if_shown, &(struct shown_walk){visit, context});
}

void add_field_as_json(struct buffer *out, const struct field *field)
{
    if (field->has_text) {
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
    add_string(out, field->name);
    buffer_add_char(out, ':');
    add_field_as_json(out, field);
    buffer_add_char(out, ',');
    return true;
}

void add_fields_as_json(struct buffer *out, const struct payload *payload)
{
    if (payload->is_json) {
        add_valid_utf8(out, payload->bytes);
        return;
    }
    size_t start = out->size;
    buffer_add_char(out, '{');
    walk_shown_fields(payload, add_member, out);
    if (out->size == start + 1)
        out->size = start;
    else
        out->data[out->size - 1] = '}';
}
