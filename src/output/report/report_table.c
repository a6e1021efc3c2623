#include "output/report/report_table.h"

#include "output/report/shortening.h"
#include "util/utf8.h"

/* On one screen, smaller shares than this are left out once a list has a few entries. */
#define TRIFLE 0.002
enum {
    ALWAYS_SHOWN = 5
};

enum column {
    COLUMN_END,
    COLUMN_CALLS,
    COLUMN_BYTES,
    COLUMN_READ,
    COLUMN_WRITTEN,
    COLUMN_TYPICAL,
    COLUMN_DISK,
    COLUMN_OPENS,
    COLUMN_METADATA,
    COLUMN_TIME,
    COLUMN_P50,
    COLUMN_P99,
    COLUMN_MAX,
    COLUMN_ERRORS,
    COLUMN_FAMILY,
    COLUMN_SHARE,
    COLUMN_WITH_CALLEES,
    COLUMN_SAMPLES,
    COLUMN_WEIGHT,
    COLUMN_KINDS,
};

static const struct {
    const char *heading;
    uint8_t width;
    int8_t needed_weight; /* Or -1. */
} columns[COLUMN_KINDS] = {
    [COLUMN_CALLS] = {"Calls", 10, -1},
    [COLUMN_BYTES] = {"Bytes", 8, WEIGHT_BYTES},
    [COLUMN_READ] = {"Read", 8, WEIGHT_BYTES},
    [COLUMN_WRITTEN] = {"Written", 8, WEIGHT_BYTES},
    [COLUMN_TYPICAL] = {"Typical", 8, WEIGHT_BYTES},
    [COLUMN_TIME] = {"Time", 7, WEIGHT_TIME},
    [COLUMN_DISK] = {"Disk", 8, WEIGHT_DISK},
    [COLUMN_OPENS] = {"Opens", 7, -1},
    [COLUMN_METADATA] = {"Metadata", 8, -1},
    [COLUMN_P50] = {"p50", 7, WEIGHT_TIME},
    [COLUMN_P99] = {"p99", 7, WEIGHT_TIME},
    [COLUMN_MAX] = {"Max", 7, WEIGHT_TIME},
    [COLUMN_ERRORS] = {"Errors", 6, WEIGHT_ERRORS},
    [COLUMN_FAMILY] = {"Kind", 8, -1},
    [COLUMN_SHARE] = {"Share", 7, -1},
    [COLUMN_WITH_CALLEES] = {"With callees", 12, -1},
    [COLUMN_SAMPLES] = {"Samples", 11, -1},
    [COLUMN_WEIGHT] = {"Weight", 15, -1},
};

static const struct {
    const char *subject;
    enum column columns[10];
} tables[LIST_COUNT] = {
    [LIST_OF_SYSCALLS] = {"Syscall",
                          {COLUMN_CALLS, COLUMN_BYTES, COLUMN_TYPICAL, COLUMN_DISK, COLUMN_TIME,
                           COLUMN_P50, COLUMN_P99, COLUMN_MAX, COLUMN_ERRORS}},
    [LIST_OF_FILES] = {"File",
                       {COLUMN_CALLS, COLUMN_READ, COLUMN_WRITTEN, COLUMN_DISK, COLUMN_TIME}},
    [LIST_OF_SITES] = {"Call site",
                       {COLUMN_CALLS, COLUMN_BYTES, COLUMN_TYPICAL, COLUMN_DISK, COLUMN_TIME,
                        COLUMN_FAMILY}},
    [LIST_OF_FOLDERS] = {"Folder",
                         {COLUMN_CALLS, COLUMN_OPENS, COLUMN_METADATA, COLUMN_READ, COLUMN_WRITTEN,
                          COLUMN_TIME}},
    [LIST_OF_PEERS] = {"Peer", {COLUMN_CALLS, COLUMN_READ, COLUMN_WRITTEN, COLUMN_TIME}},
    [LIST_OF_PROCESSES] = {"Process",
                           {COLUMN_CALLS, COLUMN_READ, COLUMN_WRITTEN, COLUMN_DISK, COLUMN_TIME}},
    [LIST_OF_EVENTS] = {"Event", {COLUMN_SAMPLES, COLUMN_WEIGHT}},
    [LIST_OF_FUNCTIONS] = {"Function", {COLUMN_SAMPLES, COLUMN_SHARE, COLUMN_WITH_CALLEES}},
    [LIST_OF_BINARIES] = {"Binary", {COLUMN_SAMPLES, COLUMN_SHARE}},
    [LIST_OF_LINES] = {"Source line", {COLUMN_SAMPLES, COLUMN_SHARE}},
};

static bool is_given(enum column column, const struct tally *tally)
{
    return columns[column].needed_weight < 0 || tally->given & 1U << columns[column].needed_weight;
}

/* Only what this recording has. For syscalls, the disk takes the place of the typical size. */
static bool is_shown(const struct report *report, enum list list, enum column column)
{
    const struct tally *all = &report->calls;
    switch (column) {
    case COLUMN_DISK:
        return all->weights[WEIGHT_DISK];
    case COLUMN_OPENS:
        return all->calls_of[FAMILY_OPEN];
    case COLUMN_METADATA:
        return all->calls_of[FAMILY_METADATA];
    case COLUMN_P50:
    case COLUMN_P99:
    case COLUMN_MAX:
        return is_given(column, all) && !report->summary->health->baseline_inputs;
    default:
        return is_given(column, all) &&
               !(column == COLUMN_TYPICAL && list == LIST_OF_SYSCALLS && all->weights[WEIGHT_DISK]);
    }
}

static struct human percentile_of(const struct tally *tally, unsigned percent)
{
    return tally->durations ? human_time(durations_percentile(tally->durations, percent))
                            : (struct human){""};
}

static struct human cell_of(const struct report *report, enum column column,
                            const struct tally *tally)
{
    static const struct human none = {"-"};
    uint64_t whole = report->samples.weights[report->sample_weight];
    if (!is_given(column, tally))
        return none;
    switch (column) {
    case COLUMN_READ:
        return tally->bytes_read ? human_bytes(tally->bytes_read) : none;
    case COLUMN_WRITTEN:
        return tally->bytes_written ? human_bytes(tally->bytes_written) : none;
    case COLUMN_DISK:
        return tally->weights[WEIGHT_DISK] ? human_bytes(tally->weights[WEIGHT_DISK]) : none;
    case COLUMN_OPENS:
    case COLUMN_METADATA:
        return human_count(tally->calls_of[column == COLUMN_OPENS ? FAMILY_OPEN : FAMILY_METADATA]);
    case COLUMN_P50:
        return percentile_of(tally, 50);
    case COLUMN_P99:
        return percentile_of(tally, 99);
    case COLUMN_MAX:
        return percentile_of(tally, 100);
    case COLUMN_TYPICAL:
        return tally == &report->calls ? (struct human){""} : human_bytes(tally->typical_size);
    case COLUMN_SHARE:
        return human_share(tally->weights[report->sample_weight], whole);
    case COLUMN_WITH_CALLEES:
        return human_share(tally->with_callees, whole);
    case COLUMN_WEIGHT:
        return human_weight(report->sample_weight, tally->weights[report->sample_weight]);
    case COLUMN_CALLS:
    case COLUMN_SAMPLES:
        return human_count(tally->weights[WEIGHT_CALLS]);
    default:
        return human_weight((enum weight)columns[column].needed_weight,
                            tally->weights[columns[column].needed_weight]);
    }
}

/* The headings if `tally` is NULL. */
static void add_cells(struct screen *screen, const struct report *report, enum list list,
                      const struct tally *tally)
{
    for (const enum column *listed = tables[list].columns; *listed != COLUMN_END; listed++) {
        enum column column =
            report->is_folded && *listed == COLUMN_SAMPLES ? COLUMN_WEIGHT : *listed;
        if (!is_shown(report, list, column))
            continue;
        if (!tally)
            screen_add_cell(screen, STYLE_BOLD, columns[column].heading, columns[column].width);
        else if (column == COLUMN_FAMILY)
            screen_add_cell(screen, STYLE_PLAIN, family_table[tally->family].name,
                            columns[column].width);
        else
            screen_add_cell(screen, STYLE_PLAIN, cell_of(report, column, tally).text,
                            columns[column].width);
    }
}

static void add_subject(struct buffer *name, const struct report *report, enum list list,
                        const struct tally *tally)
{
    if (list == LIST_OF_SITES)
        add_site_label(name, report->sites, tally->subject);
    else
        buffer_add(name, name_of_tally(report, list, tally));
    if (list == LIST_OF_PROCESSES)
        buffer_printf(name, " (%d)", (int32_t)tally->subject);
    if (tally->has_subfolders)
        buffer_add(name, SLICE(" and below"));
    if (!name->size)
        buffer_add(name, SLICE("[unnamed]"));
}

/* The way through a library goes on a line of its own, rather than cut the user's function. */
static void split_label(struct buffer *name, struct buffer *rest, size_t width)
{
    const char *joint = slice_find_last(buffer_slice(name), THROUGH);
    if (!joint || text_width(buffer_slice(name)) <= width)
        return;
    buffer_add(rest, slice_between(joint + strlen(", "), name->data + name->size));
    name->size = (size_t)(joint + strlen(",") - name->data);
}

struct shown_tallies {
    struct tally *all;
    size_t count;
};

/* `start` is the column of the subjects. */
static void add_rows(struct screen *screen, const struct report *report, enum list list,
                     struct shown_tallies shown, size_t start)
{
    size_t width = screen_room(screen, start);
    struct buffer *names = must_calloc(2 * shown.count + 1, sizeof *names);
    struct buffer *rests = names + shown.count;
    for (size_t i = 0; i < shown.count; i++) {
        add_subject(&names[i], report, list, &shown.all[i]);
        if (list == LIST_OF_SITES && site_numbered(report->sites, shown.all[i].subject)->through)
            split_label(&names[i], &rests[i], width);
    }
    shorten_apart(names, 2 * shown.count, width);
    for (size_t i = 0; i < shown.count; i++) {
        add_cells(screen, report, list, &shown.all[i]);
        screen_add_shortened(screen, STYLE_PLAIN, &names[i]);
        screen_end_line(screen);
        if (rests[i].size) {
            screen_add_blanks(screen, start);
            screen_add_shortened(screen, STYLE_FAINT, &rests[i]);
            screen_end_line(screen);
        }
    }
    free_names(names, 2 * shown.count);
}

void add_report_table(struct screen *screen, const struct report *report, enum list list,
                      size_t top)
{
    size_t count = list_length(report, list);
    if (count == 0)
        return;
    struct shown_tallies shown = {.count = top < count ? top : count};
    shown.all = must_calloc(shown.count, sizeof *shown.all);
    for (size_t i = 0; i < shown.count; i++)
        shown.all[i] = tally_ranked(report, list, i);
    while (!screen->shows_all && list != LIST_OF_SYSCALLS &&
           shown.count > (list == LIST_OF_FOLDERS ? 1 : ALWAYS_SHOWN) &&
           shown.all[shown.count - 1].rank < TRIFLE)
        shown.count--;
    screen_end_line(screen);
    add_cells(screen, report, list, NULL);
    size_t start = screen->column;
    screen_add(screen, STYLE_BOLD, tables[list].subject);
    if (shown.count < count) {
        struct buffer part = {0};
        buffer_printf(&part, " (%zu of %s)", shown.count, human_count(count).text);
        screen_add(screen, STYLE_FAINT, buffer_string(&part));
        buffer_deinit(&part);
    }
    screen_end_line(screen);

    add_rows(screen, report, list, shown, start);
    free(shown.all);
    if (list == LIST_OF_SYSCALLS && count > 1) {
        add_cells(screen, report, list, &report->calls);
        screen_add(screen, STYLE_FAINT, "in all");
        screen_end_line(screen);
    }
}

void add_slowest_table(struct screen *screen, const struct report *report, size_t top)
{
    enum {
        KIND_WIDTH = 10
    };
    const struct timings *timings = &report->summary->breakdowns->timings;
    if (!timings->slowest_count)
        return;
    screen_end_line(screen);
    screen_add_cell(screen, STYLE_BOLD, "Time", columns[COLUMN_CALLS].width);
    screen_add_cell(screen, STYLE_BOLD, "Call", KIND_WIDTH);
    size_t start = screen->column;
    screen_add(screen, STYLE_BOLD, "Slowest calls");
    screen_end_line(screen);

    size_t count = timings->slowest_count < top ? timings->slowest_count : top;
    struct buffer *files = must_calloc(2 * count + 1, sizeof *files);
    struct buffer *sites = files + count;
    size_t widest = 0;
    for (size_t i = 0; i < count; i++) {
        const struct operation *call = &timings->slowest[i];
        buffer_add(&files[i], store_string(report->summary->store, call->descriptor.file));
        buffer_add(&sites[i], files[i].size ? SLICE(" at ") : SLICE("at "));
        add_site_label(&sites[i], report->sites,
                       own_site_of_stack(report->sites, call->origin.stack));
        widest = sites[i].size > widest ? sites[i].size : widest;
    }
    shorten_apart(
        files, count,
        screen_room(screen, start + (widest < SCREEN_WIDTH / 3 ? widest : SCREEN_WIDTH / 3)));
    widest = 0;
    for (size_t i = 0; i < count; i++) {
        size_t width = text_width(buffer_slice(&files[i]));
        widest = width > widest ? width : widest;
    }
    shorten_apart(sites, count, screen_room(screen, start + widest));
    for (size_t i = 0; i < count; i++) {
        const struct operation *call = &timings->slowest[i];
        screen_add_cell(screen, STYLE_PLAIN, human_time((uint64_t)call->duration.value).text,
                        columns[COLUMN_CALLS].width);
        screen_add_cell(screen, STYLE_PLAIN, call->kind->name, KIND_WIDTH);
        screen_add_shortened(screen, STYLE_PLAIN, &files[i]);
        screen_add_shortened(screen, STYLE_PLAIN, &sites[i]);
        screen_end_line(screen);
    }
    free_names(files, 2 * count);
}
