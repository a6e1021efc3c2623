#include "model/errno_name.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "model/operation.h"

struct human errno_name(int32_t number)
{
    /* Tracepoints show the kernel's own codes for a call that a signal has interrupted. */
    const char *known =
        number != EINTR && is_interruption(-(int64_t)number) ? "ERESTART" : strerrorname_np(number);
    struct human name;
    if (known)
        snprintf(name.text, sizeof name.text, "%s", known);
    else
        snprintf(name.text, sizeof name.text, "errno %" PRId32, number);
    return name;
}
