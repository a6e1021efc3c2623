#include "analysis/interval.h"

#include "util/number.h"

/* Counts the end in `counts`, by whether it has a plus. An open end is left as it is. */
static bool read_end(struct slice text, uint64_t *end, unsigned counts[2])
{
    if (text.size == 0)
        return true;
    counts[slice_drop_prefix(&text, "+")]++;
    return take_seconds(&text, end) && text.size == 0;
}

bool read_interval(struct interval *interval, struct slice text, struct error *error)
{
    *interval = (struct interval){.is_set = true, .latest = UINT64_MAX};
    struct slice end = text;
    struct slice start = slice_split(&end, ",");
    unsigned counts[2] = {0};
    const char *problem = NULL;
    if (start.size == text.size || !read_end(start, &interval->earliest, counts) ||
        !read_end(end, &interval->latest, counts))
        problem = "is not START,END in seconds, as in +0.2,+0.4 from the recording's start, or "
                  "812.5,814 on its clock";
    else if (counts[false] && counts[true])
        problem = "has a + on only one end; give it to both for seconds from the recording's "
                  "start, or to neither for its clock";
    else if (interval->earliest > interval->latest)
        problem = "ends before it starts";
    interval->is_relative = counts[true];
    interval->is_closed = counts[false] + counts[true] == 2;
    return !problem || fail(error, "'%.*s' %s", (int)text.size, text.data, problem);
}

bool intervals_are_alike(struct interval a, struct interval b)
{
    if (!a.is_set || !b.is_set || a.is_relative != b.is_relative)
        return false;
    /* Each run has its own clock, so closed intervals on it need only be as long. */
    return !a.is_relative && a.is_closed && b.is_closed
               ? a.latest - a.earliest == b.latest - b.earliest
               : a.earliest == b.earliest && a.latest == b.latest;
}
