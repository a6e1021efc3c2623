#include "util/json.h"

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

void json_write(json_t *value, FILE *file)
{
    if (!value)
        out_of_memory();
    /* In ASCII, no name can hold a character that a terminal obeys. */
    json_dumpf(value, file, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12));
    fputc('\n', file);
    json_decref(value);
}

/* Only a string can have a '<'. */
static int write_without_tags(const char *text, size_t size, void *file)
{
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '<')
            fputs_unlocked("\\u003c", file);
        else
            putc_unlocked(text[i], file);
    }
    return 0;
}

void json_write_for_script(json_t *value, FILE *file)
{
    if (!value)
        out_of_memory();
    json_dump_callback(value, write_without_tags, file, JSON_COMPACT | JSON_ENSURE_ASCII);
    json_decref(value);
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
