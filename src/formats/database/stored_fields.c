#include "formats/database/stored_fields.h"

#include "util/json.h"
#include "util/number.h"
#include "util/table.h"

/* Takes a string as it stands. The writer spells a quote in one as \u0022. */
static bool take_string(struct slice *text, struct slice *string)
{
    if (!slice_drop_prefix(text, "\"") || !slice_find_char(*text, '"'))
        return false;
    *string = slice_split(text, "\"");
    return true;
}

static struct slice without_escapes(struct slice string, struct buffer *scratch)
{
    if (!slice_find_char(string, '\\'))
        return string;
    json_t *quoted =
        json_loadb(string.data - 1, string.size + 2, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    buffer_set(scratch, json_text(quoted));
    json_decref(quoted);
    return buffer_slice(scratch);
}

/* Jansson would refuse an integer above INT64_MAX, as every kernel address is. */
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

static void walk(const struct payload *payload, field_visitor *visit, void *context)
{
    struct slice rest = payload->bytes;
    struct buffer scratch = {0};
    for (const char *mark = "{"; slice_drop_prefix(&rest, mark); mark = ",") {
        struct field field = {.text = SLICE("")};
        if (!take_string(&rest, &field.name) || !slice_drop_prefix(&rest, ":") ||
            !take_value(&rest, &scratch, &field) || !visit(context, &field))
            break;
    }
    buffer_deinit(&scratch);
}

struct payload stored_payload(struct slice json)
{
    return (struct payload){.bytes = json, .walk = json.size ? walk : NULL, .is_json = true};
}
