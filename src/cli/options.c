#include "cli/options.h"

#include <getopt.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/option_table.h"
#include "cli/suggestion.h"
#include "util/shell.h"

enum {
    DEFAULT_THREAD_LIMIT = 4, /* Reading is serial, so more rarely help. */
    FIRST_LONG_CODE = 256,
    POSITIONAL_CODE = 1,
};

void options_print_help(enum command command, FILE *file)
{
    for (const struct option_row *row = option_rows; row < option_rows + option_row_count; row++) {
        if (!(row->commands & command))
            continue;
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

const char *const command_names[COMMAND_COUNT] = {"collapse", "record", "export",
                                                  "report",   "flame",  "diff"};

static struct suggestion suggest_word(const struct options *options, struct slice word)
{
    static const char *const prefixes[] = {"", "sys_enter_", "sys_exit_"};
    struct suggestion suggestion = {.given = word};
    for (size_t i = 0; i < COMMAND_COUNT && options->command == COMMAND_COLLAPSE; i++)
        suggestion_consider(&suggestion, "", command_names[i]);
    for (enum family family = 0; family < FAMILY_COUNT; family++)
        if (family_table[family].selector)
            suggestion_consider(&suggestion, "", family_table[family].selector);
    suggestion_consider(&suggestion, "", ALL_IO_SELECTOR);
    suggestion_consider(&suggestion, "", EVERY_FAMILY_SELECTOR);
    for (size_t i = 0; i < syscall_count * COUNT_OF(prefixes); i++)
        if (syscall_is_operation(&syscalls[i / COUNT_OF(prefixes)]))
            suggestion_consider(&suggestion, prefixes[i % COUNT_OF(prefixes)],
                                syscalls[i / COUNT_OF(prefixes)].name);
    return suggestion;
}

/* For a word that is no selector and no file. Fails if it looks like anything but a file's name. */
static bool check_stray_word(const struct options *options, const char *word, struct error *error)
{
    struct slice name = slice_of(word);
    struct syscall_event role = syscall_event_of(name);
    slice_drop_prefix(&name, "syscalls:");
    struct suggestion suggestion = suggest_word(options, name);
    if (role.phase != NOT_A_SYSCALL && !role.is_raw)
        return fail(error, "'%s' is not an I/O syscall's event; to count it, use -e syscalls:%s%s",
                    word, name.data, suggestion.question);
    if (suggestion.question[0] && suggestion.distance == 0)
        return fail(error, "the command must come first: syscollapse %s ...", word);
    return !suggestion.question[0] ||
           fail(error, "'%s' is no file, command or selector%s", word, suggestion.question);
}

/* A script may name an input by a word that has since become a selector. */
static bool is_older_as_input(const char *word)
{
    struct stat status;
    return selector_since(word) > 1 && stat(word, &status) == 0 && S_ISREG(status.st_mode) &&
           status.st_size > 0;
}

static bool take_positional(struct options *options, const char *word, struct error *error)
{
    if (!is_older_as_input(word) && selection_add_selector(&options->selection, word)) {
        add_shell_word(&options->selector_words, slice_of(word));
        return true;
    }
    if (!strchr(word, '.') && access(word, F_OK) != 0 && !check_stray_word(options, word, error))
        return false;
    options_add_input(options, word);
    return true;
}

static bool refuse_option(const struct options *options, const char *word, struct error *error)
{
    struct slice given = slice_of(word);
    struct suggestion suggestion = {.given = slice_split(&given, "=")};
    for (const struct option_row *row = option_rows; row < option_rows + option_row_count; row++)
        if (row->commands & options->command)
            suggestion_consider(&suggestion, "--", row->name);
    return fail(error, "unknown option '%s'; see syscollapse %s%s--help%s", word,
                options->command_name ? options->command_name : "",
                options->command_name ? " " : "", suggestion.question);
}

static const struct option_row *row_of(enum command command, int code)
{
    if (code >= FIRST_LONG_CODE)
        return &option_rows[code - FIRST_LONG_CODE];
    for (const struct option_row *row = option_rows; row < option_rows + option_row_count; row++)
        if (code && row->letter == code && row->commands & command)
            return row;
    return NULL;
}

/* `word` is the argument that getopt_long found `code` in. */
static bool take_option(struct options *options, int code, const char *word, struct error *error)
{
    const struct option_row *row = row_of(options->command, code == ':' ? optopt : code);
    /* An abbreviation that works today would stop working when an option is added. */
    struct slice given = slice_of(word);
    if (row && slice_drop_prefix(&given, "--") && !slice_is(slice_split(&given, "="), row->name))
        row = NULL;
    if (!row)
        return refuse_option(options, word, error);
    if (code == ':')
        return fail(error, "%s needs a value: %s", word, row->value_name);

    void *member = (char *)options + row->member_offset;
    if (!row->value_name)
        return *(bool *)member = true;
    if (!row->set) {
        *(const char **)member = optarg;
        return optarg[0] || fail(error, "--%s: the value is empty", row->name);
    }
    struct error cause;
    return row->set(options, optarg, &cause) || fail(error, "--%s: %s", row->name, cause.message);
}

static bool take_arguments(struct options *options, int argc, char **argv, struct error *error)
{
    struct option long_options[OPTION_ROW_LIMIT + 1] = {0};
    char letters[2 * OPTION_ROW_LIMIT + 3] = "-:";
    /* From its first other word on, the line of `record` is the command's. */
    if (options->command == COMMAND_RECORD)
        letters[0] = '+';
    size_t size = strlen(letters);
    for (size_t i = 0, count = 0; i < option_row_count; i++) {
        const struct option_row *row = &option_rows[i];
        if (!(row->commands & options->command))
            continue;
        int has_value = row->value_name ? required_argument : no_argument;
        long_options[count++] =
            (struct option){row->name, has_value, NULL, FIRST_LONG_CODE + (int)i};
        if (row->letter)
            letters[size++] = row->letter;
        if (row->letter && row->value_name)
            letters[size++] = ':';
    }

    optind = 0; /* This makes getopt start afresh. */
    for (int at = 1, code; (code = getopt_long(argc, argv, letters, long_options, NULL)) != -1;
         at = optind) {
        if (code == POSITIONAL_CODE ? !take_positional(options, optarg, error)
                                    : !take_option(options, code, argv[at], error))
            return false;
    }
    if (options->command == COMMAND_RECORD) {
        options->recorded_command = optind < argc ? argv + optind : NULL;
        return true;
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

static void choose_what_to_record(struct options *options)
{
    bool has_only = false;
    for (size_t i = 0; i < syscall_count; i++)
        has_only |= options->selection.syscalls[i].is_chosen;
    if (!has_only)
        selection_add_selector(&options->selection, EVERY_FAMILY_SELECTOR);
    for (size_t i = 0; i < syscall_count; i++) {
        bool is_wanted = options->live.is_wanted[i] = options->selection.syscalls[i].is_chosen;
        options->live.is_narrowed |= syscall_is_operation(&syscalls[i]) && !is_wanted;
    }
}

bool options_parse(struct options *options, enum command command, int argc, char **argv,
                   struct error *error)
{
    *options = (struct options){
        .command = command,
        .command_name = command == COMMAND_COLLAPSE ? NULL : argv[0],
        .layout = {.parts = {PART_COMM, PART_STACK}, .part_count = 2},
        .format = &output_formats[0],
        .output = command & (COMMAND_COLLAPSE | COMMAND_REPORT | COMMAND_DIFF) ? "-" : NULL,
        .limits = default_limits(),
        .live = {.stack_size = DEFAULT_STACK_SIZE},
        .threads = default_threads(),
    };
    if (!take_arguments(options, argc, argv, error))
        return false;

    options->layout.naming.mark_kernel |= options->marks_all;
    options->layout.naming.mark_jit |= options->marks_all;
    if (options->has_parts && !options->format->follows_parts)
        return fail(error, "--by does not apply to --format %s", options->format->name);
    if (command == COMMAND_RECORD)
        choose_what_to_record(options);
    return command == COMMAND_EXPORT ||
           options_finish_selection(options, command != COMMAND_COLLAPSE, error);
}

bool options_finish_selection(struct options *options, bool shows_all_weights, struct error *error)
{
    options->selection.shows_all_weights = shows_all_weights;
    return selection_finish(&options->selection, options->has_weight ? &options->weight : NULL,
                            error);
}

void options_deinit(struct options *options)
{
    selection_deinit(&options->selection);
    buffer_deinit(&options->selector_words);
    filter_deinit(&options->filter);
    app_pattern_destroy(options->app);
    free((void *)options->inputs);
    free(options->attached_pids);
}
