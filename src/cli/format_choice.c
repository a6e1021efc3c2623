#include "cli/format_choice.h"

#include "cli/option_value.h"

static bool choose_by_name(const char *name, const struct format_choice *formats, size_t count,
                           size_t *index, struct error *error)
{
    const char *names[MAX_FORMATS];
    for (size_t i = 0; i < count; i++)
        names[i] = formats[i].name;
    struct error cause;
    return parse_choice(slice_of(name), names, count, index, &cause) ||
           fail(error, "--format: %s", cause.message);
}

bool choose_format(const struct options *options, const struct format_choice *formats, size_t count,
                   size_t *index, struct error *error)
{
    if (options->format_name)
        return choose_by_name(options->format_name, formats, count, index, error);
    for (*index = 0; *index < count; ++*index)
        for (size_t i = 0; i < COUNT_OF(formats->extensions) && formats[*index].extensions[i]; i++)
            if (slice_ends(slice_of(options->output), formats[*index].extensions[i]))
                return true;

    struct buffer list = {0};
    for (size_t i = 0; i < count; i++)
        buffer_printf(&list, "%s%s", i ? " or " : "", formats[i].extensions[0]);
    fail(error, "%s: its extension names no format; end it in %s, or give --format",
         options->output, buffer_string(&list));
    buffer_deinit(&list);
    return false;
}
