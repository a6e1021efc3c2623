#include "cli/progress.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "util/clock.h"

#define FIRST_DELAY (NANOSECONDS_PER_SECOND / 2)
#define UPDATE_INTERVAL (NANOSECONDS_PER_SECOND / 5)
#define ERASE_LINE "\r\033[K"

void progress_line_show(struct progress_line *line, const char *format, ...)
{
    if (monotonic_time() < line->next_update)
        return;
    line->next_update = monotonic_time() + UPDATE_INTERVAL;
    line->is_shown = true;
    va_list arguments;
    va_start(arguments, format);
    fputs(ERASE_LINE "syscollapse: ", stderr);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
}

static void update(void *context, uint64_t done, uint64_t total)
{
    double megabytes = (double)done / 1e6;
    if (total >= done && total)
        progress_line_show(context, "read %.1f of %.1f MB (%.0f%%)", megabytes, (double)total / 1e6,
                           100.0 * (double)done / (double)total);
    else
        progress_line_show(context, "read %.1f MB", megabytes);
}

struct progress progress_line_start(struct progress_line *line, bool wanted)
{
    *line = (struct progress_line){.next_update = monotonic_time() + FIRST_DELAY};
    return (struct progress){wanted && isatty(STDERR_FILENO) ? update : NULL, line};
}

void progress_line_end(struct progress_line *line)
{
    if (line->is_shown)
        fputs(ERASE_LINE, stderr);
}
