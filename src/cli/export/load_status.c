#include "cli/export/load_status.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "util/units.h"
#include "util/utf8.h"

static const int stopping_signals[] = {SIGINT, SIGTERM, SIGHUP};

/* A handler can reach nothing else. The two take turns, so that it never sees half of one. */
static struct error last_words[2];
static volatile sig_atomic_t current_words;

static void say_last_words(int number)
{
    const char *words = last_words[current_words].message;
    (void)!write(STDERR_FILENO, words, strlen(words));
    signal(number, SIG_DFL);
    raise(number);
}

static void update(void *context, uint64_t rows, const char *text)
{
    struct load_status *status = context;
    bool is_first = !status->latest.message[0];
    fail(&status->latest, "%s", text);
    if (status->shows_progress)
        progress_line_show(&status->line, "loaded %s", human_amount(rows, "row").text);

    struct buffer shown = {0};
    add_harmless(&shown, slice_of(text));
    fail(&last_words[!current_words], "%ssyscollapse: error: interrupted; %s\n",
         status->line.is_shown ? "\n" : "", buffer_string(&shown));
    current_words = !current_words;
    buffer_deinit(&shown);
    for (size_t i = 0; is_first && i < COUNT_OF(stopping_signals); i++)
        if (signal(stopping_signals[i], say_last_words) == SIG_IGN)
            signal(stopping_signals[i], SIG_IGN);
}

struct row_watcher load_status_start(struct load_status *status, bool wants_progress)
{
    status->shows_progress = progress_line_start(&status->line, wants_progress).update;
    status->latest.message[0] = '\0';
    return (struct row_watcher){update, status};
}

void load_status_end(struct load_status *status, struct error *failure)
{
    progress_line_end(&status->line);
    if (failure && status->latest.message[0]) {
        struct error cause = *failure;
        fail(failure, "%.700s; %s", cause.message, status->latest.message);
    }
}
