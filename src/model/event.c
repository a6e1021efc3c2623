#include "model/event.h"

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

struct slice copied_path(const struct payload *payload)
{
    struct field field;
    bool has_field =
        payload_field(payload, "filename", &field) || payload_field(payload, "pathname", &field);
    if (!has_field || !field.has_text)
        return SLICE("");
    /* The kernel replaces control bytes in a name, so one that has any was not copied at all. */
    return !field.is_verbatim && slice_has_controls(field.text) ? SLICE("") : field.text;
}
