#include "analysis/symptoms.h"

#include <errno.h>
#include <stdlib.h>

#include "util/memory.h"
#include "util/number.h"

enum {
    TINY_SIZE = 256, /* Anything less is tiny. */
    SMALL_SYNC_SIZE = 32 << 10,
    LARGE_BUFFER_SIZE = 32 << 10,
    OVERSIZE_FACTOR = 32,
    FREE_FAILURES = 32, /* For each stack of each process: every program probes a few paths. */

    /* Nanoseconds. */
    SPIN_GAP = 500000,
    LONGEST_WORK = 50000, /* A longer call was waiting, which a fix would not save. */
    GUESSED_CALL_COST = 2000,
    GUESSED_SYNC_COST = 1000000,
};

struct descriptor_past {
    string_id file;
    enum family tiny_family; /* Of the last call, if that was tiny. */
    bool cannot_be_buffered;
    bool was_read_oversized;
    bool was_refused; /* With EAGAIN, which ended at `refused_at`. */
    uint64_t refused_at;
};

struct file_past {
    uint64_t unsynced_bytes;
    uint64_t writes;
};

/* Of one file in one process, which may read it through a copy of the descriptor. */
struct reader_past {
    uint64_t version; /* 1 more than the file's `writes` when it was last read; 0 before. */
    uint64_t open_cost;
    bool is_unread; /* Since it was opened. */
};

void symptoms_init(struct symptoms *symptoms, const struct store *store)
{
    *symptoms = (struct symptoms){.store = store};
    table_init(&symptoms->sums, sizeof(struct symptom_sums));
    table_init(&symptoms->descriptors, sizeof(struct descriptor_past));
    table_init(&symptoms->readers, sizeof(struct reader_past));
    table_init(&symptoms->failures, sizeof(uint64_t));
}

void symptoms_deinit(struct symptoms *symptoms)
{
    table_deinit(&symptoms->sums);
    table_deinit(&symptoms->descriptors);
    free(symptoms->files);
    table_deinit(&symptoms->readers);
    table_deinit(&symptoms->failures);
}

void symptoms_restart(struct symptoms *symptoms)
{
    table_clear(&symptoms->descriptors);
    free(symptoms->files);
    symptoms->files = NULL;
    symptoms->file_count = 0;
    table_clear(&symptoms->readers);
    table_clear(&symptoms->failures);
}

void symptoms_forget_rows(struct symptoms *symptoms)
{
    table_clear(&symptoms->sums);
}

static void *of_process(struct table *table, const struct operation *call, uint32_t what)
{
    const uint32_t key[] = {
        (uint32_t)(call->origin.pid != UNKNOWN_ID ? call->origin.pid : call->origin.tid), what};
    return table_at(table, KEY_OF(key));
}

static struct file_past *file_past(struct symptoms *symptoms, string_id file)
{
    RESERVE_ZEROED(symptoms->files, symptoms->file_count, (size_t)file + 1);
    return &symptoms->files[file];
}

/* These carry one message in each call; and a perf map is written only for our sake. */
static bool cannot_be_buffered(struct slice file)
{
    static const char *const kinds[] = {"[eventfd]", "[timerfd]", "[signalfd]", "[inotify]"};
    return SLICE_ANY(slice_is, file, kinds) || frame_flags_of_binary(file) == FRAME_JIT;
}

static struct descriptor_past blank_past(const struct symptoms *symptoms, string_id file)
{
    return (struct descriptor_past){
        file, .cannot_be_buffered = cannot_be_buffered(store_string(symptoms->store, file))};
}

static uint64_t cost_of(const struct operation *call)
{
    bool is_sync = call->kind->family == FAMILY_SYNC;
    if (!call->duration.is_known)
        return is_sync ? GUESSED_SYNC_COST : GUESSED_CALL_COST;
    return is_sync || call->duration.value < LONGEST_WORK ? (uint64_t)call->duration.value
                                                          : LONGEST_WORK;
}

/* UINT64_MAX if the entry does not say. */
static uint64_t requested_by(const struct operation *call)
{
    return call->requested.is_known ? (uint64_t)call->requested.value : UINT64_MAX;
}

/* Without an exit, the bytes that were asked for. */
static uint64_t moved_by(const struct operation *call)
{
    return (uint64_t)(call->result.is_known ? call->bytes : call->requested).value;
}

struct sighting {
    const struct operation *call;
    uint32_t row;
    uint64_t bytes;
    uint64_t more_cost;
};

static void note(struct symptoms *symptoms, enum symptom symptom, struct sighting seen,
                 bool is_wasted)
{
    if (seen.row == NO_ROW)
        return;
    struct symptom_key key = {symptom, seen.row};
    struct symptom_sums *sums = table_at(&symptoms->sums, KEY_OF(key));
    sums->calls++;
    sums->wasted += is_wasted;
    sums->bytes = saturating_add(sums->bytes, seen.bytes);
    sums->requested = saturating_add(sums->requested, requested_by(seen.call));
    sums->cost = saturating_add(sums->cost, cost_of(seen.call) + seen.more_cost);
    sums->is_cost_guessed |= !seen.call->duration.is_known;
}

static void take_open(struct symptoms *symptoms, struct sighting seen)
{
    const struct operation *call = seen.call;
    if (operation_succeeded(call)) {
        /* A log that is opened for each line is still written in tiny pieces. */
        struct descriptor_past *past =
            of_process(&symptoms->descriptors, call, (uint32_t)call->result.value);
        bool goes_on = past->file == call->descriptor.file && past->tiny_family == FAMILY_WRITE;
        *past = blank_past(symptoms, call->descriptor.file);
        past->tiny_family = goes_on ? FAMILY_WRITE : FAMILY_NONE;
        struct reader_past *reader = of_process(&symptoms->readers, call, call->descriptor.file);
        reader->is_unread = true;
        reader->open_cost = cost_of(call);
    } else if (call->result.is_known) {
        uint64_t *failures = of_process(&symptoms->failures, call, call->origin.stack);
        note(symptoms, SYMPTOM_FAILING_OPENS, seen, ++*failures > FREE_FAILURES);
    }
}

static void take_sync(struct symptoms *symptoms, struct sighting seen)
{
    /* The past of no file is that of all, for the syncs that take no descriptor. */
    struct file_past *file = file_past(symptoms, seen.call->descriptor.file);
    seen.bytes = file->unsynced_bytes;
    file->unsynced_bytes = 0;
    if (seen.bytes < SMALL_SYNC_SIZE)
        note(symptoms, SYMPTOM_EAGER_SYNCS, seen, seen.bytes > 0);
}

static void note_write(struct symptoms *symptoms, string_id name, uint64_t bytes)
{
    struct file_past *file = file_past(symptoms, name);
    file->unsynced_bytes = saturating_add(file->unsynced_bytes, bytes);
    file->writes++;
}

/* A cut name may stand for many files, and these folders have new contents at every read. */
static bool may_differ_each_time(struct slice file)
{
    return slice_ends(file, "...") || slice_starts(file, "[") || slice_starts(file, "/proc/") ||
           slice_starts(file, "/sys/") || slice_starts(file, "/dev/");
}

static void watch_rereading(struct symptoms *symptoms, struct sighting seen, string_id file)
{
    struct reader_past *reader = of_process(&symptoms->readers, seen.call, file);
    if (!reader->is_unread || !seen.bytes)
        return;
    reader->is_unread = false;
    if (may_differ_each_time(store_string(symptoms->store, file)))
        return;
    uint64_t version = file_past(symptoms, file)->writes + 1;
    seen.more_cost = reader->open_cost;
    if (reader->version == version)
        note(symptoms, SYMPTOM_REREADS, seen, true);
    reader->version = version;
}

static void watch_buffer(struct symptoms *symptoms, struct sighting seen,
                         struct descriptor_past *past)
{
    if (!operation_succeeded(seen.call))
        return;
    uint64_t requested = requested_by(seen.call);
    bool is_oversized = requested != UINT64_MAX && requested >= LARGE_BUFFER_SIZE && seen.bytes &&
                        seen.bytes <= requested / OVERSIZE_FACTOR;
    if (is_oversized)
        note(symptoms, SYMPTOM_OVERSIZED_BUFFERS, seen, past->was_read_oversized);
    past->was_read_oversized = is_oversized;
}

static void watch_spinning(struct symptoms *symptoms, struct sighting seen,
                           struct descriptor_past *past)
{
    const struct operation *call = seen.call;
    bool is_refused = call->result.value == -EAGAIN;
    /* A socket's time-out gives EAGAIN too, after a long wait. */
    uint64_t end = call->origin.time + (uint64_t)call->duration.value;
    if (is_refused)
        note(symptoms, SYMPTOM_SPINNING, seen,
             past->was_refused && end - past->refused_at < SPIN_GAP);
    past->was_refused = is_refused;
    past->refused_at = end;
}

static void watch_size(struct symptoms *symptoms, struct sighting seen,
                       struct descriptor_past *past)
{
    enum family family = seen.call->kind->family;
    /* A short read from a pipe or socket is not the reader's doing. readv may not show its size. */
    struct slice file = store_string(symptoms->store, past->file);
    bool goes_by_result =
        family != FAMILY_READ || (!seen.call->requested.is_known && seen.call->kind->size_arg < 0 &&
                                  !slice_starts(file, "["));
    uint64_t size = goes_by_result ? seen.bytes : requested_by(seen.call);
    bool is_tiny =
        family != FAMILY_COPY && seen.bytes && size < TINY_SIZE && !past->cannot_be_buffered;
    if (is_tiny)
        note(symptoms, family == FAMILY_READ ? SYMPTOM_TINY_READS : SYMPTOM_TINY_WRITES, seen,
             past->tiny_family == family);
    past->tiny_family = is_tiny ? family : FAMILY_NONE;
}

static struct descriptor_past *past_of(struct symptoms *symptoms, const struct operation *call)
{
    struct descriptor descriptor = call->descriptor;
    struct descriptor_past *past =
        of_process(&symptoms->descriptors, call, (uint32_t)descriptor.fd);
    if (past->file != descriptor.file)
        *past = blank_past(symptoms, descriptor.file);
    return past;
}

void symptoms_take(struct symptoms *symptoms, const struct operation *call, uint32_t row)
{
    enum family family = call->kind->family;
    struct sighting seen = {call, row, moved_by(call), 0};
    if (family == FAMILY_OPEN) {
        take_open(symptoms, seen);
        return;
    }
    if (family == FAMILY_SYNC) {
        take_sync(symptoms, seen);
        past_of(symptoms, call)->tiny_family = FAMILY_NONE;
        return;
    }
    if (call->descriptor.fd == UNKNOWN_ID && !call->requested.is_known)
        return;

    if (family_counts_as(family, FAMILY_WRITE) && seen.bytes) {
        note_write(symptoms, call->descriptor.file, seen.bytes);
        note_write(symptoms, EMPTY_STRING, seen.bytes);
    }
    struct descriptor_past *past = past_of(symptoms, call);
    watch_spinning(symptoms, seen, past);
    watch_size(symptoms, seen, past);
    if (family == FAMILY_READ) {
        watch_buffer(symptoms, seen, past);
        watch_rereading(symptoms, seen, past->file);
    }
}
