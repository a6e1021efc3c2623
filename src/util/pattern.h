/* The regular expressions that users give. */
#ifndef UTIL_PATTERN_H
#define UTIL_PATTERN_H

#include <regex.h>

#include "util/error.h"

static inline bool compile_pattern(regex_t *regex, const char *text, struct error *error)
{
    int status = regcomp(regex, text, REG_EXTENDED | REG_NOSUB);
    if (status == 0)
        return true;
    char cause[128];
    regerror(status, regex, cause, sizeof cause);
    return fail(error, "'%s' is not a regular expression: %s", text, cause);
}

#endif
