/* The command line. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "analysis/diff/limits.h"
#include "analysis/filter.h"
#include "analysis/selection.h"
#include "formats/row_writer.h"
#include "output/output.h"
#include "record/recorder.h"
#include "stack/frame_layer.h"

enum command {
    COMMAND_COLLAPSE = 1 << 0,
    COMMAND_RECORD = 1 << 1,
    COMMAND_EXPORT = 1 << 2,
    COMMAND_REPORT = 1 << 3,
    COMMAND_FLAME = 1 << 4,
    COMMAND_DIFF = 1 << 5,
    COMMANDS_WITH_FINDINGS = COMMAND_RECORD | COMMAND_REPORT | COMMAND_FLAME,
};

enum {
    COMMAND_COUNT = 6
};

/* In the order of their bits. */
extern const char *const command_names[COMMAND_COUNT];

struct options {
    enum command command;
    char **arguments;         /* All of the process's. For main to set. */
    const char *command_name; /* As given, or NULL for the default. */
    struct selection selection;
    struct buffer selector_words; /* As they were given. */
    struct filter filter;
    struct layout layout;
    struct app_pattern *app; /* The naming borrows it. */
    const struct output_format *format;
    const char **inputs; /* Borrowed from argv. May be empty. */
    size_t input_count;
    size_t input_capacity;
    const char *output;      /* "-" is standard output. NULL if the command has its own default. */
    const char *format_name; /* For the commands but collapse; or NULL. */
    size_t format_index;     /* In the command's own list, once it has chosen. */
    const char *title;       /* Or NULL. */
    size_t top;              /* Or 0. */
    const char *symfs;       /* Or NULL. */
    unsigned threads;
    bool unwinds_plainly;
    bool has_weight;
    enum weight weight;
    bool has_parts;
    bool marks_all;
    bool quiet;
    bool strict;
    bool wants_help;
    bool wants_version;

    unsigned kept;          /* enum baseline_extra */
    unsigned profile_parts; /* For export and diff to set, as in struct profile. */
    struct export_settings export;
    bool needs_series; /* These two are for export to set. */
    bool has_own_progress;
    struct limits limits;

    char **recorded_command; /* Ends in NULL. NULL if there is none. */
    int32_t *attached_pids;
    size_t attached_count;
    size_t attached_capacity;
    struct record_settings live;
};

/* argv[0] is skipped. Call options_deinit even if this fails. */
bool options_parse(struct options *options, enum command command, int argc, char **argv,
                   struct error *error);
void options_deinit(struct options *options);

/* For export, where it depends on the format. options_parse does it for the others. */
bool options_finish_selection(struct options *options, bool shows_all_weights, struct error *error);

void options_add_input(struct options *options, const char *path);

/* One line for each option. */
void options_print_help(enum command command, FILE *file);

#endif
