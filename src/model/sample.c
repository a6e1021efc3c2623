#include "model/sample.h"

struct argument_search {
    int arguments_before;
    struct slice text;
};

static bool keep_if_reached(void *context, const struct field *field)
{
    struct argument_search *search = context;
    if (slice_starts(field->name, "__") || slice_is(field->name, "nr") ||
        search->arguments_before--)
        return true;
    search->text = field->has_text ? field->text : SLICE("");
    return false;
}

struct slice copied_path(const struct sample *sample, int position)
{
    struct slice read =
        position == sample->syscall->path_arg ? sample->path_arg : sample->old_path_arg;
    if (read.size)
        return read;
    struct argument_search search = {position, SLICE("")};
    if (sample->payload.walk && !sample->type->role.is_raw)
        sample->payload.walk(&sample->payload, keep_if_reached, &search);
    /* The kernel replaces control bytes in a name, so one that has any was not copied at all. */
    return slice_has_controls(search.text) ? SLICE("") : search.text;
}
