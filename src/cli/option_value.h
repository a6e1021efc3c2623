/* The kinds of value that options take. A failure says what was expected. */
#ifndef CLI_OPTION_VALUE_H
#define CLI_OPTION_VALUE_H

#include <stdint.h>

#include "util/error.h"
#include "util/slice.h"

bool parse_number(const char *text, int64_t least, int64_t most, int64_t *number,
                  struct error *error);
/* A NULL among the names is not on offer. */
bool parse_choice(struct slice word, const char *const *names, size_t count, size_t *index,
                  struct error *error);

/* Bytes, or with K, M or G, powers of 1024. */
bool parse_size(const char *text, uint64_t least, uint64_t most, uint64_t *size,
                struct error *error);

/* Seconds, or with ms, s, m or h. Never 0. */
bool parse_duration(const char *text, uint64_t *nanoseconds, struct error *error);

#endif
