#include "util/json.h"

#include "util/number.h"
#include "util/utf8.h"

json_t *json_of_text(struct slice text)
{
    struct buffer valid = {0};
    add_valid_utf8(&valid, text);
    json_t *value = json_stringn_nocheck(buffer_slice(&valid).data, valid.size);
    buffer_deinit(&valid);
    if (!value)
        out_of_memory();
    return value;
}

json_t *json_of_text_or_null(struct slice text)
{
    return text.size ? json_of_text(text) : json_null();
}

json_t *json_read(struct slice text, json_error_t *error)
{
    const size_t flags = JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES;
    json_t *value = json_loadb(text.data, text.size, flags, error);
    return value || json_error_code(error) != json_error_numeric_overflow
               ? value
               : json_loadb(text.data, text.size, flags | JSON_DECODE_INT_AS_REAL, error);
}

bool json_count(const json_t *value, uint64_t *count)
{
    double real = json_number_value(value);
    if (!json_is_number(value) || real < 0)
        return false;
    *count = json_is_integer(value)      ? (uint64_t)json_integer_value(value)
             : real >= (double)SUM_LIMIT ? SUM_LIMIT
                                         : (uint64_t)real;
    return *count == SUM_LIMIT || (double)*count == real;
}

static int add_piece(const char *text, size_t size, void *out)
{
    buffer_add(out, (struct slice){text, size});
    return 0;
}

void add_json_string(struct buffer *out, struct slice text)
{
    bool is_plain = true;
    for (size_t i = 0; i < text.size; i++)
        is_plain &= text.data[i] >= ' ' && text.data[i] <= '~' && text.data[i] != '"' &&
                    text.data[i] != '\\';
    if (is_plain) {
        buffer_add_char(out, '"');
        buffer_add(out, text);
        buffer_add_char(out, '"');
        return;
    }
    json_t *value = json_of_text(text);
    json_dump_callback(value, add_piece, out, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    json_decref(value);
}
