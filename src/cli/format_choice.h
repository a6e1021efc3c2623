/* Picks an output format by --format, or else by the extension of the output file. */
#ifndef CLI_FORMAT_CHOICE_H
#define CLI_FORMAT_CHOICE_H

#include "cli/options.h"

enum {
    MAX_FORMATS = 16
};

struct format_choice {
    const char *name;
    const char *extensions[4]; /* "" fits any file. The first format that fits is taken. */
};

bool choose_format(const struct options *options, const struct format_choice *formats, size_t count,
                   size_t *index, struct error *error);

#endif
