/* The command line of the commands that read inputs. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "analysis/filter.h"
#include "analysis/selection.h"
#include "output/output.h"

struct options {
    struct selection selection;
    struct filter filter;
    struct layout layout;
    const struct output_format *format;
    const char **inputs; /* Borrowed from argv. May be empty. */
    size_t input_count;
    size_t input_capacity;
    const char *output; /* "-" is standard output. */
    const char *symfs;  /* Or NULL. */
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
};

/* argv[0] is skipped. Call options_deinit even if this fails. */
bool options_parse(struct options *options, int argc, char **argv, struct error *error);
void options_deinit(struct options *options);

void options_add_input(struct options *options, const char *path);

/* One line for each option. */
void options_print_help(FILE *file);

#endif
