#include "cli/option_table.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "cli/option_value.h"
#include "formats/baseline/format.h"
#include "formats/database/format.h"
#include "record/choice.h"
#include "stack/denoise.h"
#include "util/number.h"
#include "util/shell.h"

enum {
    MAX_THREADS = 256,
    MAX_THRESHOLD = 1000000,
    MIN_STACK_SIZE = 1 << 10,
};

static bool set_event(struct options *options, const char *value, struct error *error)
{
    selection_add_event(&options->selection, value);
    add_shell_word(&options->selector_words, SLICE("-e"));
    add_shell_word(&options->selector_words, slice_of(value));
    return value[0] || fail(error, "the event's name is empty");
}

static bool set_weight(struct options *options, const char *value, struct error *error)
{
    const char *names[WEIGHT_COUNT];
    for (enum weight weight = 0; weight < WEIGHT_COUNT; weight++)
        names[weight] = weight_table[weight].is_of_calls ? weight_table[weight].name : NULL;
    size_t index;
    if (!parse_choice(slice_of(value), names, WEIGHT_COUNT, &index, error))
        return false;
    options->has_weight = true;
    options->weight = (enum weight)index;
    options->limits.weights |= 1U << index;
    return true;
}

static bool set_parts(struct options *options, const char *value, struct error *error)
{
    struct layout *layout = &options->layout;
    options->has_parts = true;
    layout->part_count = 0;
    unsigned seen = 0;
    struct slice rest = slice_of(value);
    do {
        size_t index;
        if (!parse_choice(slice_trim(slice_split(&rest, ",")), part_names, PART_COUNT, &index,
                          error))
            return false;
        if (seen & 1U << index)
            return fail(error, "'%s' is listed twice", part_names[index]);
        seen |= 1U << index;
        layout->parts[layout->part_count++] = (enum part)index;
    } while (rest.size);
    return true;
}

static bool set_format(struct options *options, const char *value, struct error *error)
{
    const char *names[OUTPUT_FORMAT_COUNT];
    for (size_t i = 0; i < OUTPUT_FORMAT_COUNT; i++)
        names[i] = output_formats[i].name;
    size_t index;
    if (!parse_choice(slice_of(value), names, OUTPUT_FORMAT_COUNT, &index, error))
        return false;
    options->format = &output_formats[index];
    return true;
}

static bool set_comm(struct options *options, const char *value, struct error *error)
{
    scope_allow(&options->filter.scope, "--comm", value);
    /* diff sees names without their noise, so it also takes the pattern without. */
    if (options->command == COMMAND_DIFF) {
        struct buffer pattern = {0};
        denoise_comm(&pattern, slice_of(value), true);
        filter_add_pattern(&options->filter, PATTERN_COMM, buffer_string(&pattern), error);
        buffer_deinit(&pattern);
    }
    return filter_add_pattern(&options->filter, PATTERN_COMM, value, error);
}

static bool set_focus(struct options *options, const char *value, struct error *error)
{
    scope_allow(&options->filter.scope, "--focus", value);
    return filter_add_pattern(&options->filter, PATTERN_FOCUS, value, error);
}

static bool set_app(struct options *options, const char *value, struct error *error)
{
    bool ok = app_pattern_add(&options->app, value, error);
    options->layout.naming.app = options->app;
    return ok;
}

static bool set_ignore(struct options *options, const char *value, struct error *error)
{
    scope_require(&options->filter.scope, "--ignore", value);
    return filter_add_pattern(&options->filter, PATTERN_IGNORE, value, error);
}

static bool set_fd(struct options *options, const char *value, struct error *error)
{
    int64_t fd = 0;
    if (!parse_number(value, -1, INT32_MAX, &fd, error))
        return false;
    scope_allow(&options->filter.scope, "--fd", value);
    filter_add_fd(&options->filter, (int32_t)fd);
    return true;
}

static bool add_glob(struct options *options, enum glob_use use, const char *value,
                     struct error *error)
{
    filter_add_glob(&options->filter, use, value);
    if (options->command == COMMAND_DIFF) {
        struct buffer pattern = {0};
        if (strchr(value, '/'))
            denoise_file(&pattern, slice_of(value), SLICE(""));
        else
            denoise_temporary_name(&pattern, slice_of(value));
        filter_add_glob(&options->filter, use, buffer_string(&pattern));
        buffer_deinit(&pattern);
    }
    return value[0] || fail(error, "the pattern is empty");
}

static bool set_file(struct options *options, const char *value, struct error *error)
{
    scope_allow(&options->filter.scope, FILE_CLAUSE, value);
    return add_glob(options, GLOB_FILE, value, error);
}

static bool set_ignored_file(struct options *options, const char *value, struct error *error)
{
    scope_require(&options->filter.scope, "--ignore-file", value);
    return add_glob(options, GLOB_IGNORE_FILE, value, error);
}

static bool set_peer(struct options *options, const char *value, struct error *error)
{
    scope_allow(&options->filter.scope, "--peer", value);
    filter_add_glob(&options->filter, GLOB_PEER, value);
    if (options->command == COMMAND_DIFF) {
        struct buffer pattern = {0};
        denoise_peer(&pattern, slice_of(value));
        filter_add_glob(&options->filter, GLOB_PEER, buffer_string(&pattern));
        buffer_deinit(&pattern);
    }
    return value[0] || fail(error, "the pattern is empty");
}

static bool set_only(struct options *options, const char *value, struct error *error)
{
    char *list = must_strdup(value);
    bool ok = true;
    for (char *rest = list; ok && rest;) {
        const char *word = strsep(&rest, ",");
        ok = selection_add_selector(&options->selection, word) ||
             fail(error,
                  "'%s' is no selector, such as reads, writes, syncs, opens, metadata or faults",
                  word);
    }
    free(list);
    return ok;
}

static bool set_time(struct options *options, const char *value, struct error *error)
{
    scope_replace(&options->filter.scope, TIME_CLAUSE, value);
    return read_interval(&options->filter.interval, slice_of(value), error);
}

static bool set_symfs(struct options *options, const char *value, struct error *error)
{
    struct stat status;
    options->symfs = value;
    return (stat(value, &status) == 0 && S_ISDIR(status.st_mode)) ||
           fail(error, "'%s' is not a folder", value);
}

static bool set_threads(struct options *options, const char *value, struct error *error)
{
    int64_t threads = 0;
    if (!parse_number(value, 1, MAX_THREADS, &threads, error))
        return false;
    options->threads = (unsigned)threads;
    return true;
}

static bool set_top(struct options *options, const char *value, struct error *error)
{
    int64_t top = 0;
    bool ok = parse_number(value, 1, INT32_MAX, &top, error);
    options->top = (size_t)top;
    return ok;
}

static bool set_threshold(struct options *options, const char *value, struct error *error)
{
    char *end;
    double percent = strtod(value, &end);
    options->limits.threshold = percent;
    return (end != value && (!*end || strcmp(end, "%") == 0) && percent >= 0 &&
            percent <= MAX_THRESHOLD) ||
           fail(error, "'%s' is not a percentage such as 10 or 2.5%%", value);
}

static bool set_min_bytes(struct options *options, const char *value, struct error *error)
{
    options->limits.has_own_bytes = true;
    return parse_size(value, 0, UINT64_C(1) << 50, &options->limits.bytes, error);
}

static bool set_min_calls(struct options *options, const char *value, struct error *error)
{
    int64_t calls = 0;
    bool ok = parse_number(value, 0, INT64_MAX, &calls, error);
    options->limits.calls = options->limits.syncs = (uint64_t)calls;
    options->limits.has_own_calls = true;
    return ok;
}

static bool set_min_time(struct options *options, const char *value, struct error *error)
{
    options->limits.time = 0;
    return strcmp(value, "0") == 0 || parse_duration(value, &options->limits.time, error);
}

static bool set_kept(struct options *options, const char *value, struct error *error)
{
    struct slice rest = slice_of(value);
    do {
        size_t index;
        if (!parse_choice(slice_trim(slice_split(&rest, ",")), baseline_extra_names,
                          BASELINE_EXTRA_COUNT, &index, error))
            return false;
        options->kept |= 1U << index;
    } while (rest.size);
    return true;
}

static bool set_stacks(struct options *options, const char *value, struct error *error)
{
    static const char *const names[] = {"apart", "inline"};
    size_t index;
    bool ok = parse_choice(slice_of(value), names, COUNT_OF(names), &index, error);
    options->export.stacks = index ? STACKS_INLINE : STACKS_APART;
    return ok;
}

static bool set_sample_every(struct options *options, const char *value, struct error *error)
{
    return parse_size(value, 1, UINT64_C(1) << 50, &options->export.sample_every, error);
}

static bool set_timeout(struct options *options, const char *value, struct error *error)
{
    return parse_duration(value, &options->export.timeout, error);
}

static bool set_pids(struct options *options, const char *value, struct error *error)
{
    char *list = must_strdup(value);
    bool ok = true;
    for (char *rest = list; ok && rest;) {
        int64_t pid = 0;
        ok = parse_number(strsep(&rest, ", \n"), 1, INT32_MAX, &pid, error);
        RESERVE(options->attached_pids, options->attached_capacity, options->attached_count + 1);
        options->attached_pids[options->attached_count++] = (int32_t)pid;
    }
    free(list);
    return ok;
}

static bool set_backend(struct options *options, const char *value, struct error *error)
{
    const char *names[1 + BACKEND_LIMIT] = {"auto"};
    for (size_t i = 0; i < BACKEND_LIMIT && backends[i]; i++)
        names[1 + i] = backends[i]->name;
    size_t index = 0;
    bool ok = parse_choice(slice_of(value), names, COUNT_OF(names), &index, error);
    options->live.backend = ok && index ? backends[index - 1] : NULL;
    return ok;
}

static bool set_duration(struct options *options, const char *value, struct error *error)
{
    return parse_duration(value, &options->live.duration, error);
}

static bool set_stack_size(struct options *options, const char *value, struct error *error)
{
    uint64_t size = 0;
    bool ok = parse_size(value, MIN_STACK_SIZE, 64 << 10, &size, error);
    options->live.stack_size =
        size > MAX_STACK_SIZE ? MAX_STACK_SIZE : (uint32_t)(size + 7) / 8 * 8;
    return ok;
}

static bool set_buffer_size(struct options *options, const char *value, struct error *error)
{
    uint64_t size = 0;
    bool ok = parse_size(value, MIN_RING_SIZE, MAX_RING_SIZE, &size, error);
    options->live.buffer_size = (size_t)size;
    return ok;
}

#define VALUE(value_name, set) value_name, set, 0
#define TEXT(value_name, member) value_name, NULL, offsetof(struct options, member)
#define SWITCH(member) NULL, NULL, offsetof(struct options, member)

enum {
    COLLAPSE = COMMAND_COLLAPSE,
    RECORD = COMMAND_RECORD,
    EXPORT = COMMAND_EXPORT,
    REPORT = COMMAND_REPORT,
    FLAME = COMMAND_FLAME,
    DRAWERS = COLLAPSE | FLAME,
    DIFF = COMMAND_DIFF,
    VIEWERS = DRAWERS | REPORT | DIFF,
    READERS = VIEWERS | EXPORT,
    ALL = READERS | RECORD,
};

/* clang-format off */
const struct option_row option_rows[] = {
    {READERS, "event", 'e', VALUE("EVENT", set_event), "select any perf event, by the name perf prints"},
    {READERS, "event-filter", 0, VALUE("EVENT", set_event), "the same as -e"},
    {VIEWERS, "weight", 0, VALUE("WEIGHT", set_weight), "bytes, requested, calls, time, errors or disk"},
    {EXPORT, "weight", 0, VALUE("WEIGHT", set_weight), "in an nflxprofile: bytes, requested, calls, time, errors or disk"},
    {COLLAPSE, "by", 0, VALUE("PARTS", set_parts), "of comm,pid,tid,syscall,fd,file,folder,peer,errno,stack (comm,stack)"},
    {FLAME, "by", 0, VALUE("PARTS", set_parts), "comm,stack, file,stack or stack (comm,stack)"},
    {READERS, "comm", 0, VALUE("REGEX", set_comm), "keep threads whose name matches"},
    {READERS, "fd", 0, VALUE("N", set_fd), "keep calls on this descriptor"},
    {READERS, "file", 0, VALUE("GLOB", set_file), "keep calls on files whose path or base name matches"},
    {READERS, "ignore-file", 0, VALUE("GLOB", set_ignored_file), "drop calls on such files"},
    {READERS, "peer", 0, VALUE("GLOB", set_peer), "keep calls on sockets whose peer matches, as in '*:5432'"},
    {READERS, "time", 0, VALUE("START,END", set_time), "keep these seconds: +A,+B from the start, or A,B on its clock"},
    {READERS, "focus", 0, VALUE("REGEX", set_focus), "keep stacks with a frame that matches"},
    {READERS, "ignore", 0, VALUE("REGEX", set_ignore), "drop stacks with a frame that matches"},
    {REPORT | FLAME | DIFF, "app", 0, VALUE("REGEX", set_app), "your own code, by function, source file or binary"},
    {DRAWERS, "reverse", 0, SWITCH(layout.reverse_stacks), "put the leaf first"},
    {VIEWERS | EXPORT, "no-inline", 0, SWITCH(layout.naming.hide_inlined), "leave out inlined frames"},
    {DRAWERS, "lines", 0, SWITCH(layout.naming.show_lines), "add file and line to frames"},
    {VIEWERS, "no-demangle", 0, SWITCH(layout.naming.keep_mangled), "leave mangled names as they are"},
    {READERS, "symfs", 0, VALUE("DIR", set_symfs), "look for perf.data's binaries under DIR"},
    {READERS, "plain-unwind", 0, SWITCH(unwinds_plainly), "unwind each dump afresh with libunwind (slow)"},
    {COLLAPSE, "pid", 0, SWITCH(layout.comm_with_pid), "write comm-PID"},
    {COLLAPSE, "tid", 0, SWITCH(layout.comm_with_tid), "write comm-PID/TID"},
    {COLLAPSE, "kernel", 0, SWITCH(layout.naming.mark_kernel), "mark kernel frames with _[k]"},
    {COLLAPSE, "jit", 0, SWITCH(layout.naming.mark_jit), "mark JIT frames with _[j]"},
    {COLLAPSE, "all", 0, SWITCH(marks_all), "--kernel and --jit"},
    {DRAWERS, "addrs", 0, SWITCH(layout.naming.show_addresses), "add the address to unnamed frames"},
    {COLLAPSE, "format", 0, VALUE("FORMAT", set_format), "folded or classic (folded)"},
    {REPORT, "format", 0, TEXT("FORMAT", format_name), "text or json (json if FILE ends in .json)"},
    {REPORT, "top", 0, VALUE("N", set_top), "list this many of each (as many as fit one screen)"},
    {FLAME, "format", 0, TEXT("FORMAT", format_name), "html or svg (by the extension of FILE)"},
    {FLAME | DIFF, "title", 0, TEXT("TEXT", title), "the heading (the recorded command, or the input)"},
    {DIFF, "threshold", 0, VALUE("PERCENT", set_threshold), "fail on more growth than this (10%)"},
    {DIFF, "min-bytes", 0, VALUE("SIZE", set_min_bytes), "and than this many bytes (16K)"},
    {DIFF, "min-calls", 0, VALUE("N", set_min_calls), "or calls or errors (100; 10 for syncs)"},
    {DIFF, "min-time", 0, VALUE("TIME", set_min_time), "or time (10ms)"},
    {DIFF, "per-site", 0, SWITCH(limits.is_per_site), "gate every call site too"},
    {DIFF, "top", 0, VALUE("N", set_top), "explain with up to this many sites of each kind (5)"},
    {DIFF, "format", 0, TEXT("FORMAT", format_name), "text, markdown, json, folded, html or svg (by extension)"},
    {EXPORT, "keep", 0, VALUE("EXTRAS", set_kept), "in a baseline, also these of times,retries,pids,date,disk"},
    {EXPORT, "stacks", 0, VALUE("FORM", set_stacks), "in Parquet and CSV: apart, in a second file, or inline (apart)"},
    {EXPORT, "sample-every", 0, VALUE("BYTES", set_sample_every), "in an nflxprofile, one sample for this many bytes"},
    {EXPORT, "host", 0, TEXT("NAME", export.host), "the host to put in the rows (the recorded one)"},
    {EXPORT, "load-id", 0, TEXT("TEXT", export.load_id), "in Trino, the mark of these rows (the time, and a random part)"},
    {EXPORT, "user", 0, TEXT("NAME", export.user), "in Trino, the user (a token's own, or your login name)"},
    {EXPORT, "cacert", 0, TEXT("FILE", export.ca_file), "for Trino over HTTPS, the certificates to trust"},
    {EXPORT, "timeout", 0, VALUE("TIME", set_timeout), "in Trino, give each statement this long (5m)"},
    {EXPORT, "format", 0, TEXT("FORMAT", format_name), "db, baseline, parquet, csv, hdf5, nflxprofile or pprof (by extension)"},
    {EXPORT, "output", 'o', TEXT("FILE", output), "write to FILE, whole or not at all; or to a URL"},
    {VIEWERS, "output", 'o', TEXT("FILE", output), "write to FILE, whole or not at all"},
    {RECORD, "output", 'o', TEXT("FILE", output), "record into FILE (" DEFAULT_RECORDING ")"},
    {RECORD, "pid", 'p', VALUE("PID,...", set_pids), "attach to running processes, until Ctrl-C"},
    {RECORD, "only", 0, VALUE("SELECTORS", set_only), "record only these, as in writes,syncs (all)"},
    {RECORD, "children", 0, SWITCH(live.takes_children), "with -p, also to their descendants that already run"},
    {RECORD, "wait", 0, SWITCH(live.waits), "go on until every descendant has ended"},
    {RECORD, "duration", 0, VALUE("TIME", set_duration), "stop recording after this long, as in 10, 500ms or 2m"},
    {RECORD, "backend", 0, VALUE("NAME", set_backend), "bpf, perf, ptrace (needs no privileges), or auto: the best"},
    {RECORD, "stack-size", 0, VALUE("SIZE", set_stack_size), "perf: stack to unwind at each call, up to 64K (32K)"},
    {RECORD, "buffer-size", 0, VALUE("SIZE", set_buffer_size), "bpf, perf: buffer for each processor (up to 16M)"},
    {RECORD, "no-throttle", 0, SWITCH(live.never_throttles), "bpf, perf: lose events rather than hold the program back"},
    {READERS, "jobs", 'j', VALUE("N", set_threads), "threads to use (one per processor, up to 4)"},
    {ALL, "quiet", 'q', SWITCH(quiet), "print errors only"},
    {READERS, "strict", 0, SWITCH(strict), "exit with 3 if a sum is in doubt, or nothing is selected"},
    {ALL, "help", 'h', SWITCH(wants_help), "print this help"},
    {ALL, "version", 0, SWITCH(wants_version), "print the version"},
};
/* clang-format on */

const size_t option_row_count = COUNT_OF(option_rows);
_Static_assert(COUNT_OF(option_rows) <= OPTION_ROW_LIMIT, "raise OPTION_ROW_LIMIT");
