#include "cli/option_value.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/suggestion.h"
#include "util/buffer.h"
#include "util/number.h"

bool parse_number(const char *text, int64_t least, int64_t most, int64_t *number,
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

bool parse_choice(struct slice word, const char *const *names, size_t count, size_t *index,
                  struct error *error)
{
    for (*index = 0; *index < count; ++*index)
        if (names[*index] && slice_is(word, names[*index]))
            return true;

    struct buffer list = {0};
    struct suggestion suggestion = {.given = word};
    for (size_t i = 0; i < count; i++) {
        if (!names[i])
            continue;
        buffer_printf(&list, "%s%s", list.size ? ", " : "", names[i]);
        suggestion_consider(&suggestion, "", names[i]);
    }
    fail(error, "'%.*s' is not one of: %s%s", (int)word.size, word.data, buffer_string(&list),
         suggestion.question);
    buffer_deinit(&list);
    return false;
}

bool parse_size(const char *text, uint64_t least, uint64_t most, uint64_t *size,
                struct error *error)
{
    static const char units[] = "KMG";
    struct slice rest = slice_of(text);
    bool ok = take_decimal(&rest, size);
    char *after_fraction = NULL;
    double fraction = ok && slice_starts(rest, ".") ? strtod(rest.data, &after_fraction) : 0;
    rest = after_fraction ? slice_of(after_fraction) : rest;
    ok = ok && fraction < 1;
    const char *unit = rest.size ? strchr(units, toupper((uint8_t)rest.data[0])) : NULL;
    if (ok && unit) {
        uint64_t factor = UINT64_C(1) << 10 * (unit - units + 1);
        ok = !__builtin_mul_overflow(*size, factor, size);
        *size += (uint64_t)(fraction * (double)factor);
        rest = slice_after(rest, 1);
        slice_drop_prefix(&rest, "i");
    }
    slice_drop_prefix(&rest, "B");
    ok = ok && rest.size == 0 && *size >= least && *size <= most;
    if (!ok && least == 0)
        return fail(error, "'%s' is not a size such as 4096, 16K or 2MiB", text);
    return ok || fail(error, "'%s' is not a size from %" PRIu64 "K to %" PRIu64 "K", text,
                      least >> 10, most >> 10);
}

bool parse_duration(const char *text, uint64_t *nanoseconds, struct error *error)
{
    char padded[64];
    snprintf(padded, sizeof padded, "%s%s", text[0] == '.' ? "0" : "", text);
    struct slice rest = slice_of(padded);
    bool ok = take_seconds(&rest, nanoseconds);
    if (ok && slice_is(rest, "ms"))
        *nanoseconds /= 1000;
    else if (ok && (slice_is(rest, "m") || slice_is(rest, "h")))
        ok = !__builtin_mul_overflow(*nanoseconds, slice_is(rest, "m") ? 60U : 3600U, nanoseconds);
    else
        ok &= rest.size == 0 || slice_is(rest, "s");
    return (ok && *nanoseconds) ||
           fail(error, "'%s' is not a time such as 10, 0.5s, 500ms or 2m", text);
}
