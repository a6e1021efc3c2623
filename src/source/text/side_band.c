#include "source/text/side_band.h"

#include "source/text/header.h"
#include "util/number.h"

static bool ends_in_ids(struct slice line)
{
    const char *colon = slice_find_last_char(line, ':');
    if (!colon)
        return false;
    struct slice ids = slice_trim_end(slice_between(colon + 1, slice_end(line)));
    return is_all_digits(slice_split(&ids, "/")) && is_all_digits(ids);
}

/* "PERF_RECORD_COMM: name:PID/TID" goes on for as many lines as the name has. */
static void pass_rest_of_comm(struct text_cursor *cursor, struct slice line)
{
    struct text_cursor ahead = *cursor;
    while (!ends_in_ids(line)) {
        if (ahead.at - cursor->at > MAX_COMM_SIZE || cursor_at_end(&ahead))
            return;
        line = cursor_take_line(&ahead);
    }
    if (ahead.at > cursor->at && !is_certain_header(line))
        *cursor = ahead;
}

void read_side_band(struct text_cursor *cursor, struct slice record)
{
    uint64_t lost;
    if (slice_drop_prefix(&record, "PERF_RECORD_LOST lost ") && take_decimal(&record, &lost))
        cursor->loss.events = saturating_add(cursor->loss.events, lost);
    else if (slice_starts(record, "PERF_RECORD_COMM"))
        pass_rest_of_comm(cursor, record);
}
