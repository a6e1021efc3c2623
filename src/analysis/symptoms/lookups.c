/* Paths that are looked up or opened in vain, or although the answer is known. */
#include "analysis/symptoms/watchers.h"
#include "process/path.h"

enum {
    FREE_FAILURES = 32, /* For each stack of each process: every program probes a few paths. */
    FREE_REPEATS = 16,  /* Of one path: libraries do not share what they have found. */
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

/* Whether the process has often had this very answer, with no change seen since. */
static bool is_repeated(struct symptoms *symptoms, const struct operation *call)
{
    string_id name = call->descriptor.file;
    if (name == EMPTY_STRING || may_differ_each_time(symptoms, name))
        return false;
    bool is_open = call->kind->family == FAMILY_OPEN;
    /* A file that is written can stay open, but its size must be asked for again. */
    const struct file_past *file = past_of_file(symptoms, name);
    struct repetition now = {file->changes + (is_open ? 0 : file->writes), call->origin.time, 1,
                             operation_errno(call)};
    if (now.error)
        now.version += past_of_file(symptoms, known_folder(symptoms, name))->changes;
    struct path_past *past = PAST(struct path_past, symptoms, PAST_OF_PATHS, call, name);
    struct repetition *last = is_open ? &past->of_opens : &past->of_lookups;
    if (last->version == now.version && last->error == now.error &&
        now.time - last->time + POLLING_GAP < (uint64_t)2 * POLLING_GAP)
        now.count += last->count;
    *last = now;
    return now.count > (now.error == ENOENT && is_open ? FREE_REPEATED_FAILURES : FREE_REPEATS);
}

static struct lookup_counts count_lookup(struct symptoms *symptoms, const struct operation *call,
                                         uint32_t stack)
{
    struct lookup_counts *counts =
        PAST(struct lookup_counts, symptoms, PAST_OF_FAILURES, call, stack);
    counts->lookups++;
    counts->failures += !operation_succeeded(call);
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
    struct lookup_counts all = count_lookup(symptoms, call, (uint32_t)WHOLE_PROCESS);
    /* That a path is no link, or has no such attribute, is an answer. */
    bool is_absent = call->result.value == -ENOENT || call->result.value == -ENOTDIR;
    if (is_open ? call->result.value < 0 : is_absent) {
        /* A program that mostly finds what it seeks is only checking, as git does in each folder.
         */
        bool is_storm = count_lookup(symptoms, call, call->origin.stack).failures > FREE_FAILURES &&
                        2 * all.failures > all.lookups;
        note_symptom(symptoms, is_open ? SYMPTOM_FAILING_OPENS : SYMPTOM_FAILING_LOOKUPS, seen,
                     is_storm || is_known);
    } else if (is_known) {
        note_symptom(symptoms, is_open ? SYMPTOM_REOPENING : SYMPTOM_REPEATED_LOOKUPS, seen, true);
    }
}
