/*
 * Writes a JSON document piece by piece, so that a long list is never held whole. Jansson writes
 * the pieces, and the result is what it would make of the whole.
 */
#ifndef UTIL_JSON_WRITER_H
#define UTIL_JSON_WRITER_H

#include "util/json.h"

/* Both are ASCII, so that no name can hold a character that a terminal obeys. */
enum json_style {
    JSON_FOR_PEOPLE, /* Indented, and ending in a line break. */
    JSON_FOR_SCRIPT, /* Compact, and without anything that could end a <script> element. */
};

struct json_writer {
    FILE *file;
    enum json_style style;
    size_t depth;
    bool has_items; /* In the innermost array or object. */
};

static inline struct json_writer json_writer_for(FILE *file, enum json_style style)
{
    return (struct json_writer){file, .style = style};
}

/* `name` needs no escapes, and is NULL outside an object. This takes over `value`. */
void json_put(struct json_writer *writer, const char *name, json_t *value);

/* As json_of_text makes it. */
void json_put_text(struct json_writer *writer, const char *name, struct slice text);

/* Puts all members of an object, which it takes over. */
void json_put_members(struct json_writer *writer, json_t *object);

void json_begin_array(struct json_writer *writer, const char *name);
void json_end_array(struct json_writer *writer);
void json_begin_object(struct json_writer *writer, const char *name);
void json_end_object(struct json_writer *writer);

#endif
