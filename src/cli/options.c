#include "cli/options.h"

#include <getopt.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/number.h"

enum {
    MAX_THREADS = 256,
    DEFAULT_THREAD_LIMIT = 4, /* Reading is serial, so more rarely help. */
    FIRST_LONG_CODE = 256,
    POSITIONAL_CODE = 1,
};

static bool parse_number(const char *text, int64_t least, int64_t most, int64_t *number,
                         struct error *error)
{
    struct slice rest = slice_of(text);
    uint64_t bits;
    if (take_integer(&rest, &bits) && rest.size == 0) {
        *number = (int64_t)bits;
        if (*number >= least && *number <= most && (*number < 0) == (text[0] == '-'))
            return true;
    }
    return fail(error, "'%s' is not a whole number from %lld to %lld", text, (long long)least,
                (long long)most);
}

static bool parse_choice(struct slice word, const char *const *names, size_t count, size_t *index,
                         struct error *error)
{
    for (*index = 0; *index < count; ++*index)
        if (slice_is(word, names[*index]))
            return true;

    struct buffer list = {0};
    for (size_t i = 0; i < count; i++)
        buffer_printf(&list, "%s%s", i ? ", " : "", names[i]);
    fail(error, "'%.*s' is not one of: %s", (int)word.size, word.data, buffer_string(&list));
    buffer_deinit(&list);
    return false;
}

static bool set_event(struct options *options, const char *value, struct error *error)
{
    selection_add_event(&options->selection, value);
    return value[0] || fail(error, "the event's name is empty");
}

static bool set_weight(struct options *options, const char *value, struct error *error)
{
    size_t index;
    if (!parse_choice(slice_of(value), weight_names, WEIGHT_PERIOD, &index, error))
        return false;
    options->has_weight = true;
    options->weight = (enum weight)index;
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
    return filter_add_pattern(&options->filter, PATTERN_COMM, value, error);
}

static bool set_focus(struct options *options, const char *value, struct error *error)
{
    return filter_add_pattern(&options->filter, PATTERN_FOCUS, value, error);
}

static bool set_ignore(struct options *options, const char *value, struct error *error)
{
    return filter_add_pattern(&options->filter, PATTERN_IGNORE, value, error);
}

static bool set_fd(struct options *options, const char *value, struct error *error)
{
    int64_t fd = 0;
    if (!parse_number(value, -1, INT32_MAX, &fd, error))
        return false;
    filter_add_fd(&options->filter, (int32_t)fd);
    return true;
}

static bool set_file(struct options *options, const char *value, struct error *error)
{
    filter_add_file(&options->filter, value);
    return value[0] || fail(error, "the pattern is empty");
}

static bool set_time(struct options *options, const char *value, struct error *error)
{
    struct filter *filter = &options->filter;
    filter->has_time_range = true;
    filter->earliest = 0;
    filter->latest = UINT64_MAX;
    struct slice rest = slice_of(value);
    take_seconds(&rest, &filter->earliest);
    bool has_comma = slice_drop_prefix(&rest, ",");
    take_seconds(&rest, &filter->latest);
    if (!has_comma || rest.size)
        return fail(error, "'%s' is not START,END in seconds, as in 812.5,814 or ,814", value);
    return filter->earliest <= filter->latest || fail(error, "'%s' ends before it starts", value);
}

static bool set_output(struct options *options, const char *value, struct error *error)
{
    options->output = value;
    return value[0] || fail(error, "the file's name is empty");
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

struct option_row {
    const char *name;
    char letter;
    const char *value_name; /* NULL for a switch. */
    bool (*set)(struct options *options, const char *value, struct error *error);
    size_t switch_offset; /* Of the bool in struct options that a switch sets. */
    const char *help;
};

#define VALUE(value_name, set) value_name, set, 0
#define SWITCH(member) NULL, NULL, offsetof(struct options, member)

static const struct option_row rows[] = {
    {"event", 'e', VALUE("EVENT", set_event), "select any perf event, by the name perf prints"},
    {"event-filter", 0, VALUE("EVENT", set_event), "the same as -e"},
    {"weight", 0, VALUE("WEIGHT", set_weight), "bytes, requested, calls, time or errors"},
    {"by", 0, VALUE("PARTS", set_parts), "from comm,pid,tid,syscall,fd,file,stack (comm,stack)"},
    {"comm", 0, VALUE("REGEX", set_comm), "keep threads whose name matches"},
    {"fd", 0, VALUE("N", set_fd), "keep calls on this descriptor"},
    {"file", 0, VALUE("GLOB", set_file), "keep calls on files whose path or base name matches"},
    {"time", 0, VALUE("START,END", set_time), "keep this interval, in perf's seconds"},
    {"focus", 0, VALUE("REGEX", set_focus), "keep stacks with a frame that matches"},
    {"ignore", 0, VALUE("REGEX", set_ignore), "drop stacks with a frame that matches"},
    {"reverse", 0, SWITCH(layout.reverse_stacks), "put the leaf first"},
    {"no-inline", 0, SWITCH(layout.naming.hide_inlined), "leave out inlined frames"},
    {"lines", 0, SWITCH(layout.naming.show_lines), "add file and line to frames"},
    {"no-demangle", 0, SWITCH(layout.naming.keep_mangled), "leave mangled names as they are"},
    {"symfs", 0, VALUE("DIR", set_symfs), "look for perf.data's binaries under DIR"},
    {"plain-unwind", 0, SWITCH(unwinds_plainly), "unwind each dump afresh with libunwind (slow)"},
    {"pid", 0, SWITCH(layout.comm_with_pid), "write comm-PID"},
    {"tid", 0, SWITCH(layout.comm_with_tid), "write comm-PID/TID"},
    {"kernel", 0, SWITCH(layout.naming.mark_kernel), "mark kernel frames with _[k]"},
    {"jit", 0, SWITCH(layout.naming.mark_jit), "mark JIT frames with _[j]"},
    {"all", 0, SWITCH(marks_all), "--kernel and --jit"},
    {"addrs", 0, SWITCH(layout.naming.show_addresses), "add the address to unnamed frames"},
    {"format", 0, VALUE("FORMAT", set_format), "folded or classic (folded)"},
    {"output", 'o', VALUE("FILE", set_output), "write to FILE, whole or not at all"},
    {"jobs", 'j', VALUE("N", set_threads), "threads to use (one per processor, up to 4)"},
    {"quiet", 'q', SWITCH(quiet), "print errors only"},
    {"strict", 0, SWITCH(strict), "exit with 3 on lost events, damage or an empty selection"},
    {"help", 'h', SWITCH(wants_help), "print this help"},
    {"version", 0, SWITCH(wants_version), "print the version"},
};

void options_print_help(FILE *file)
{
    for (const struct option_row *row = rows; row < rows + COUNT_OF(rows); row++) {
        char usage[32];
        snprintf(usage, sizeof usage, "--%s %s", row->name, row->value_name ? row->value_name : "");
        if (row->letter)
            fprintf(file, "  -%c, %-21s %s\n", row->letter, usage, row->help);
        else
            fprintf(file, "      %-21s %s\n", usage, row->help);
    }
}

void options_add_input(struct options *options, const char *path)
{
    RESERVE(options->inputs, options->input_capacity, options->input_count + 1);
    options->inputs[options->input_count++] = path;
}

static bool take_positional(struct options *options, const char *word, struct error *error)
{
    if (selection_add_selector(&options->selection, word))
        return true;
    struct slice name = slice_of(word);
    struct syscall_event role = syscall_event_of(name);
    if (role.phase != NOT_A_SYSCALL && !role.is_raw && access(word, F_OK) != 0 &&
        !slice_find_char(name, '.')) {
        slice_drop_prefix(&name, "syscalls:");
        return fail(error, "'%s' is not an I/O syscall's event; to count it, use -e syscalls:%s",
                    word, name.data);
    }
    options_add_input(options, word);
    return true;
}

static const struct option_row *row_of(int code)
{
    if (code >= FIRST_LONG_CODE)
        return &rows[code - FIRST_LONG_CODE];
    for (const struct option_row *row = rows; row < rows + COUNT_OF(rows); row++)
        if (code && row->letter == code)
            return row;
    return NULL;
}

/* `word` is the argument that getopt_long found `code` in. */
static bool take_option(struct options *options, int code, const char *word, struct error *error)
{
    const struct option_row *row = row_of(code == ':' ? optopt : code);
    /* An abbreviation that works today would stop working when an option is added. */
    struct slice given = slice_of(word);
    if (row && slice_drop_prefix(&given, "--") && !slice_is(slice_split(&given, "="), row->name))
        row = NULL;
    if (!row)
        return fail(error, "unknown option '%s'; see syscollapse --help", word);
    if (code == ':')
        return fail(error, "%s needs a value: %s", word, row->value_name);

    if (!row->set) {
        *(bool *)((char *)options + row->switch_offset) = true;
        return true;
    }
    struct error cause;
    return row->set(options, optarg, &cause) || fail(error, "--%s: %s", row->name, cause.message);
}

static bool take_arguments(struct options *options, int argc, char **argv, struct error *error)
{
    struct option long_options[COUNT_OF(rows) + 1] = {0};
    char letters[2 * COUNT_OF(rows) + 3] = "-:";
    size_t size = strlen(letters);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        int has_value = rows[i].set ? required_argument : no_argument;
        long_options[i] = (struct option){rows[i].name, has_value, NULL, FIRST_LONG_CODE + (int)i};
        if (rows[i].letter)
            letters[size++] = rows[i].letter;
        if (rows[i].letter && rows[i].set)
            letters[size++] = ':';
    }

    for (int at = optind, code; (code = getopt_long(argc, argv, letters, long_options, NULL)) != -1;
         at = optind) {
        if (code == POSITIONAL_CODE ? !take_positional(options, optarg, error)
                                    : !take_option(options, code, argv[at], error))
            return false;
    }
    for (int at = optind; at < argc; at++)
        if (!take_positional(options, argv[at], error))
            return false;
    return true;
}

static unsigned default_threads(void)
{
    cpu_set_t allowed;
    int count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    return count < DEFAULT_THREAD_LIMIT ? (unsigned)count : DEFAULT_THREAD_LIMIT;
}

bool options_parse(struct options *options, int argc, char **argv, struct error *error)
{
    *options = (struct options){
        .layout = {.parts = {PART_COMM, PART_STACK}, .part_count = 2},
        .format = &output_formats[0],
        .output = "-",
        .threads = default_threads(),
    };
    if (!take_arguments(options, argc, argv, error))
        return false;

    options->layout.naming.mark_kernel |= options->marks_all;
    options->layout.naming.mark_jit |= options->marks_all;
    if (options->has_parts && !options->format->follows_parts)
        return fail(error, "--by does not apply to --format %s", options->format->name);
    return selection_finish(&options->selection, options->has_weight ? &options->weight : NULL,
                            error);
}

void options_deinit(struct options *options)
{
    selection_deinit(&options->selection);
    filter_deinit(&options->filter);
    free((void *)options->inputs);
}
