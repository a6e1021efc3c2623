#include "util/json_writer.h"

static void start_line(const struct json_writer *writer)
{
    if (writer->style != JSON_FOR_PEOPLE)
        return;
    putc_unlocked('\n', writer->file);
    for (size_t i = 0; i < 2 * writer->depth; i++)
        putc_unlocked(' ', writer->file);
}

static void begin_item(struct json_writer *writer, const char *name)
{
    if (writer->has_items)
        putc_unlocked(',', writer->file);
    if (writer->depth)
        start_line(writer);
    if (name)
        fprintf(writer->file, writer->style == JSON_FOR_PEOPLE ? "\"%s\": " : "\"%s\":", name);
}

static void end_item(struct json_writer *writer)
{
    writer->has_items = true;
    if (!writer->depth)
        start_line(writer);
}

/* Only a string can have a '<', and no string has a line break. */
static int write_text(const char *text, size_t size, void *context)
{
    const struct json_writer *writer = context;
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '\n')
            start_line(writer);
        else if (text[i] == '<' && writer->style == JSON_FOR_SCRIPT)
            fputs_unlocked("\\u003c", writer->file);
        else
            putc_unlocked(text[i], writer->file);
    }
    return 0;
}

void json_put(struct json_writer *writer, const char *name, json_t *value)
{
    size_t flags =
        writer->style == JSON_FOR_PEOPLE ? JSON_INDENT(2) | JSON_REAL_PRECISION(12) : JSON_COMPACT;
    if (!value)
        out_of_memory();
    begin_item(writer, name);
    json_dump_callback(value, write_text, writer, flags | JSON_ENSURE_ASCII | JSON_ENCODE_ANY);
    json_decref(value);
    end_item(writer);
}

void json_put_text(struct json_writer *writer, const char *name, struct slice text)
{
    json_put(writer, name, json_of_text(text));
}

void json_put_members(struct json_writer *writer, json_t *object)
{
    if (!object)
        out_of_memory();
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        json_put(writer, json_object_iter_key(at), json_incref(json_object_iter_value(at)));
    json_decref(object);
}

static void begin(struct json_writer *writer, const char *name, char bracket)
{
    begin_item(writer, name);
    putc_unlocked(bracket, writer->file);
    writer->depth++;
    writer->has_items = false;
}

static void end(struct json_writer *writer, char bracket)
{
    writer->depth--;
    if (writer->has_items)
        start_line(writer);
    putc_unlocked(bracket, writer->file);
    end_item(writer);
}

void json_begin_array(struct json_writer *writer, const char *name)
{
    begin(writer, name, '[');
}

void json_end_array(struct json_writer *writer)
{
    end(writer, ']');
}

void json_begin_object(struct json_writer *writer, const char *name)
{
    begin(writer, name, '{');
}

void json_end_object(struct json_writer *writer)
{
    end(writer, '}');
}
