/* JSON, by Jansson, with the few helpers that untrusted text needs. */
#ifndef UTIL_JSON_H
#define UTIL_JSON_H

#include <jansson.h>
#include <stdio.h>

#include "util/buffer.h"

/* With U+FFFD for what is not UTF-8. */
json_t *json_of_text(struct slice text);

/* As json_of_text, but null for an empty text. */
json_t *json_of_text_or_null(struct slice text);

/* Empty unless it is a string. */
static inline struct slice json_text(const json_t *value)
{
    return json_is_string(value)
               ? (struct slice){json_string_value(value), json_string_length(value)}
               : SLICE("");
}

/*
 * Reads a document in which no member is repeated. Tools that hold numbers as doubles may have
 * rounded one past the largest integer, and then all are read as reals.
 */
json_t *json_read(struct slice text, json_error_t *error);

/* False unless it is a whole number and not negative, in any form. It stops at SUM_LIMIT. */
bool json_count(const json_t *value, uint64_t *count);

/* Appends `text` as a JSON string, with U+FFFD for what is not UTF-8. */
void add_json_string(struct buffer *out, struct slice text);

#endif
