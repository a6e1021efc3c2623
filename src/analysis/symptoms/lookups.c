/* Paths that are looked up or opened in vain, or although the answer is known. */
#include "analysis/symptoms/watchers.h"
#include "process/path.h"

enum {
    FREE_FAILURES = 32, /* For each stack of each process: every program probes a few paths. */
    FREE_FAILURES_IN_ALL = 256,  /* For each process, since a recursion has many stacks. */
    FREE_REPEATS = 16,           /* Of one path: libraries do not share what they have found. */
    FREE_REPEATED_FAILURES = 64, /* Likewise: git seeks a folder's attributes for each commit. */
    POLLING_GAP = 100000000,     /* Nanoseconds. A slower loop is watching for a change. */
    WHOLE_PROCESS = -1,          /* In place of a stack. */
};

struct lookup_counts {
    uint64_t lookups;
    uint64_t failures;
};

struct repetition {
    uint64_t version;
    uint64_t time;
    uint32_t count;
    int32_t error;
};

/* Of one path in one process. */
struct path_past {
    struct repetition of_opens, of_lookups;
};

/* EMPTY_STRING if no call has named it. */
static string_id known_folder(const struct symptoms *symptoms, string_id file)
{
    uint32_t id =
        table_find(&symptoms->store->strings, folder_of_file(store_string(symptoms->store, file)));
    return id == TABLE_MISSING ? EMPTY_STRING : id;
}

static void note_change(struct symptoms *symptoms, struct descriptor changed)
{
    past_of_file(symptoms, changed.file)->changes++;
    if (changed.fd == UNKNOWN_ID && changed.file != EMPTY_STRING)
        past_of_file(symptoms, known_folder(symptoms, changed.file))->changes++;
}

/* To check a folder once for each new path in it, as realpath and makedirs do, repeats nothing. */
static void note_discovery(struct symptoms *symptoms, string_id file)
{
    struct slice name = store_string(symptoms->store, file);
    for (const char *slash; (slash = slice_find_last_char(name, '/')) && slash > name.data;) {
        name = slice_between(name.data, slash);
        uint32_t id = table_find(&symptoms->store->strings, name);
        if (id != TABLE_MISSING)
            past_of_file(symptoms, id)->discoveries++;
    }
}

/* Whether the process has often had this very answer, with no change seen since. */
static bool is_repeated(struct symptoms *symptoms, const struct operation *call)
{
    string_id name = call->descriptor.file;
    if (name == EMPTY_STRING || may_differ_each_time(symptoms, name))
        return false;
    bool is_open = call->kind->family == FAMILY_OPEN;
    /* A file that is written can stay open, but its size must be asked for again. */
    const struct file_past *file = past_of_file(symptoms, name);
    struct repetition now = {file->changes + file->discoveries + (is_open ? 0 : file->writes),
                             call->origin.time, 1, operation_errno(call)};
    if (now.error)
        now.version += past_of_file(symptoms, known_folder(symptoms, name))->changes;
    struct path_past *past = PAST(struct path_past, symptoms, PAST_OF_PATHS, call, name);
    if (!past->of_opens.count && !past->of_lookups.count)
        note_discovery(symptoms, name);
    struct repetition *last = is_open ? &past->of_opens : &past->of_lookups;
    if (last->version == now.version && last->error == now.error &&
        now.time - last->time + POLLING_GAP < (uint64_t)2 * POLLING_GAP)
        now.count += last->count;
    *last = now;
    return now.count > (now.error == ENOENT && is_open ? FREE_REPEATED_FAILURES : FREE_REPEATS);
}

static struct lookup_counts count_lookup(struct symptoms *symptoms, const struct operation *call,
                                         uint32_t stack, bool has_failed)
{
    struct lookup_counts *counts =
        PAST(struct lookup_counts, symptoms, PAST_OF_FAILURES, call, stack);
    counts->lookups++;
    counts->failures += has_failed;
    return *counts;
}

void watch_path(struct symptoms *symptoms, struct sighting seen)
{
    const struct operation *call = seen.call;
    bool is_open = call->kind->family == FAMILY_OPEN;
    if (!is_open && !call->kind->is_lookup) {
        if (operation_succeeded(call)) {
            note_change(symptoms, call->descriptor);
            note_change(symptoms, call->source);
        }
        return;
    }
    if (!syscall_takes_path(call->kind) || call->descriptor.fd != UNKNOWN_ID ||
        !call->result.is_known)
        return;

    bool is_known = is_repeated(symptoms, call);
    /* That a path is no link, or has no such attribute, is an answer. */
    bool has_failed = is_open ? call->result.value < 0
                              : call->result.value == -ENOENT || call->result.value == -ENOTDIR;
    struct lookup_counts all = count_lookup(symptoms, call, (uint32_t)WHOLE_PROCESS, has_failed);
    if (has_failed) {
        uint64_t own = count_lookup(symptoms, call, call->origin.stack, true).failures;
        /* One that mostly finds what it seeks is only checking, as git does in each folder. */
        bool is_storm = (own > FREE_FAILURES || all.failures > FREE_FAILURES_IN_ALL) &&
                        2 * all.failures > all.lookups;
        note_symptom(symptoms, is_open ? SYMPTOM_FAILING_OPENS : SYMPTOM_FAILING_LOOKUPS, seen,
                     is_storm || is_known);
    } else if (is_known) {
        note_symptom(symptoms, is_open ? SYMPTOM_REOPENING : SYMPTOM_REPEATED_LOOKUPS, seen, true);
    }
}
