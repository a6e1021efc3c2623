/* A tracepoint's values. They travel in their reader's form, and become JSON only in a table. */
#ifndef MODEL_FIELDS_H
#define MODEL_FIELDS_H

#include "util/buffer.h"

/* One value of a tracepoint. */
struct field {
    struct slice name;
    struct slice text;
    uint64_t number;
    struct slice items; /* Of an array of numbers, at any alignment. */
    uint8_t item_size;  /* 1, 2, 4 or 8; and 0 if it is no array. */
    bool has_text;
    bool has_number;
    bool is_signed;
    bool is_copy; /* The number is a pointer, and the text is what the kernel found there. */
};

/* Returns false to stop the walk. The field is valid only during the call. */
typedef bool field_visitor(void *context, const struct field *field);

/* A tracepoint's values, still in their reader's form, since most are never asked for. */
struct payload {
    struct slice bytes;
    const void *format; /* The reader's own. */
    /* Visits the fields in order, never the program's buffer. NULL if there are none. */
    void (*walk)(const struct payload *payload, field_visitor *visit, void *context);
    bool is_json; /* The bytes are what add_fields_as_json gave. */
};

/* Finds a field by name. Its name and text are valid as long as the payload is. */
bool payload_field(const struct payload *payload, const char *name, struct field *field);

/*
 * Visits the fields that tables show, each as one of a number, a text and an array. Of the
 * program's memory, only names and paths are shown.
 */
void walk_shown_fields(const struct payload *payload, field_visitor *visit, void *context);

/*
 * Appends the shown fields as one JSON object, or nothing if there are none. Jansson cannot write
 * it: it has no unsigned 64-bit integers, and recordings spell each escape as \u00XX.
 */
void add_fields_as_json(struct buffer *out, const struct payload *payload);
void add_field_as_json(struct buffer *out, const struct field *field);

static inline size_t field_item_count(const struct field *field)
{
    return field->item_size ? field->items.size / field->item_size : 0;
}

uint64_t field_item(const struct field *field, size_t index);

#endif
