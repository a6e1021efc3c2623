#include "util/signal_cleanup.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "util/memory.h"

enum {
    MOST_DRAFTS = 8 /* No output has so many files. */
};

/* A signal handler can be given no context, so this is global. */
static _Atomic(const char *) paths[MOST_DRAFTS];

void remove_drafts(void)
{
    for (size_t i = 0; i < MOST_DRAFTS; i++) {
        const char *path = paths[i];
        if (path)
            unlink(path);
    }
}

static void remove_all_and_end(int number)
{
    remove_drafts();
    signal(number, SIG_DFL);
    raise(number);
}

static void replace(const char *old, const char *new)
{
    for (size_t i = 0; i < MOST_DRAFTS; i++)
        if (atomic_compare_exchange_strong(&paths[i], &(const char *){old}, new))
            return;
}

void remove_on_signal(const char *path)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    replace(NULL, path);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        struct sigaction action;
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL)
            signal(endings[i], remove_all_and_end);
    }
}

void keep_on_signal(const char *path)
{
    replace(path, NULL);
}
