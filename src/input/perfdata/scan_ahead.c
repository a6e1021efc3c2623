#include "input/perfdata/scan_ahead.h"

#include <sys/mman.h>

#include "input/perfdata/header_guesses.h"

enum {
    MAX_RECORDS = 1 << 16
};

static size_t drop_pages(struct slice file, size_t start, size_t end)
{
    if (start < end)
        madvise((void *)(file.data + start), end - start, MADV_DONTNEED);
    return end;
}

static bool is_to_be_scanned(const struct scan_ahead *scan, uint32_t type, size_t position)
{
    if (type == RECORD_FINISHED_ROUND)
        return position - scan->start < scan->enough;
    return type != 0 && type < RECORD_ATTR;
}

static void scan_records(void *context)
{
    struct scan_ahead *scan = context;
    struct header_guesses guesses = {0};
    size_t position = scan->start;
    size_t dropped = position / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE;
    for (struct record record; scan->count < MAX_RECORDS; position += record.size) {
        struct slice rest = slice_after(scan->file, position);
        if (!record_parse(rest, &record) || !is_to_be_scanned(scan, record.type, position))
            break;
        prefetch_headers(&guesses, rest, record.size);
        RESERVE(scan->records, scan->capacity, scan->count + 1);
        scan->records[scan->count++] = summary_of_record(&scan->events, &record);
        dropped = drop_pages(scan->file, dropped, position / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE);
    }
    /* A fault maps the pages around it too. */
    drop_pages(scan->file, dropped, slice_first(scan->file, dropped + 2 * HUGE_PAGE_SIZE).size);
}

void scan_ahead_start(struct scan_ahead *scan, struct slice file, size_t start, size_t enough,
                      const struct event_list *events)
{
    *scan = (struct scan_ahead){.file = file, .start = start, .enough = enough, .events = *events};
    worker_start(&scan->worker);
    worker_give(&scan->worker, scan_records, scan);
}

void scan_ahead_finish(struct scan_ahead *scan)
{
    worker_deinit(&scan->worker);
}
