#include "model/health.h"

#include <stdarg.h>
#include <stdio.h>

#include "util/number.h"

void health_add_unreadable(struct health *health, const char *format, ...)
{
    if (health->unreadable < HEALTH_MAX_EXAMPLES) {
        struct error *example = &health->examples[health->unreadable];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(example->message, sizeof example->message, format, arguments);
        va_end(arguments);
    }
    health->unreadable++;
}

void health_add_absent_binary(struct health *health, const char *name, const char *cause)
{
    if (health->absent_binaries < HEALTH_MAX_EXAMPLES)
        fail(&health->absent_examples[health->absent_binaries], "%s %s", name, cause);
    health->absent_binaries++;
}

void health_add_symbol_problem(struct health *health, enum symbol_problem kind, const char *format,
                               ...)
{
    static const char *const more[SYMBOL_PROBLEM_COUNT] = {
        [UNREAD_DEBUG_DATA] = "more debug data than that could not be used",
        [UNSURE_SYMBOLS] = "more binaries than those may have wrong names",
    };
    struct error warning;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning.message, sizeof warning.message, format, arguments);
    va_end(arguments);
    struct error *kept = health->symbol_problems[kind].all;
    for (size_t i = 0; i < HEALTH_MAX_EXAMPLES; i++) {
        if (!kept[i].message[0])
            kept[i] = warning;
        if (strcmp(kept[i].message, warning.message) == 0)
            return;
    }
    fail(&kept[HEALTH_MAX_EXAMPLES], "%s", more[kind]);
}

void health_add_unknown_runtime(struct health *health, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(health->unknown_runtime, sizeof health->unknown_runtime, format, arguments);
    va_end(arguments);
}

void health_add_exit_statuses(struct health *health, struct slice list)
{
    for (uint64_t status; take_decimal(&list, &status); slice_drop_prefix(&list, ","))
        if (status <= UINT8_MAX)
            health->exit_statuses[status] = true;
}

bool health_has_loss(const struct health *health)
{
    return health->lost_events || health->unsampled_events || health->lost_chunks ||
           health->lost_percent > 0 || health->compat_programs || health->setuid_programs;
}

bool health_has_opens(const struct health *health)
{
    return health->naming.opens > health->naming.opens_without_exit || health->live_recordings;
}
