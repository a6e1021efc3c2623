/* Starts a thread that the caller cannot do without. */
#ifndef UTIL_THREAD_H
#define UTIL_THREAD_H

#include <pthread.h>
#include <string.h>

#include "util/error.h"

static inline bool thread_start(pthread_t *thread, void *(*run)(void *), void *context,
                                struct error *error)
{
    int cause = pthread_create(thread, NULL, run, context);
    return !cause || fail(error, "cannot start a thread: %s", strerror(cause));
}

#endif
