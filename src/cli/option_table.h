/* Every option: the commands that have it, its help, and what it sets. */
#ifndef CLI_OPTION_TABLE_H
#define CLI_OPTION_TABLE_H

#include "cli/options.h"

enum {
    OPTION_ROW_LIMIT = 96
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): this is the order that reads best. */
struct option_row {
    unsigned commands; /* enum command */
    const char *name;
    char letter;
    const char *value_name; /* NULL for a switch. */
    bool (*set)(struct options *options, const char *value, struct error *error);
    size_t member_offset; /* Without `set`: of the bool of a switch, or of a text. */
    const char *help;
};

extern const struct option_row option_rows[];
extern const size_t option_row_count;

#endif
