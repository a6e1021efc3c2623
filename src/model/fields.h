/*
 * A tracepoint's values in a form that outlives their source: one flat JSON object of integers,
 * strings and arrays of integers. Jansson is not used for it, since that has no unsigned 64-bit
 * integers, and would take longer than all the rest of a row.
 */
#ifndef MODEL_FIELDS_H
#define MODEL_FIELDS_H

#include "model/event.h"
#include "util/buffer.h"

/*
 * Appends nothing if there are no values. Of the program's memory, it keeps only names and paths.
 */
void add_fields(struct buffer *out, const struct payload *payload);

/* Visits what add_fields wrote, as far as it can be read. Arrays have items of 8 bytes. */
void walk_stored_fields(struct slice fields, struct buffer *scratch, field_visitor *visit,
                        void *context);

/* Appends a field's value as JSON. */
void add_field_value(struct buffer *out, const struct field *field);

static inline size_t field_item_count(const struct field *field)
{
    return field->item_size ? field->items.size / field->item_size : 0;
}

uint64_t field_item(const struct field *field, size_t index);

#endif
