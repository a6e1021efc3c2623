/* Calls that are too small, too large or too eager for what they achieve. */
#include <unistd.h>

#include "analysis/symptoms/watchers.h"

enum {
    TINY_SIZE = 256, /* Anything less is tiny. */
    SMALL_SYNC_SIZE = 32 << 10,
    LARGE_BUFFER_SIZE = 32 << 10,
    OVERSIZE_FACTOR = 32,
    SPIN_GAP = 500000,      /* Nanoseconds. */
    MOST_RESULTS_DUE = 128, /* Threads may open this many files before the first is reported. */
};

struct descriptor_past {
    string_id file;
    enum family tiny_family; /* Of the last call, if that was tiny. */
    bool cannot_be_buffered;
    bool was_read_oversized;
    bool was_refused; /* With EAGAIN, which ended at `refused_at`. */
    uint64_t refused_at;
};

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

static struct descriptor_past *past_of(struct symptoms *symptoms, const struct operation *call)
{
    struct descriptor descriptor = call->descriptor;
    struct descriptor_past *past =
        PAST(struct descriptor_past, symptoms, PAST_OF_DESCRIPTORS, call, (uint32_t)descriptor.fd);
    if (past->file != descriptor.file)
        *past = blank_past(symptoms, descriptor.file);
    return past;
}

/* One line of output for each new file, as grep gives, is a result that is shown when it is due. */
static uint32_t *results_due(struct symptoms *symptoms, const struct operation *call)
{
    return PAST(uint32_t, symptoms, PAST_OF_OUTPUTS, call, 0);
}

static bool takes_due_result(struct symptoms *symptoms, const struct operation *call)
{
    if (call->descriptor.fd != STDOUT_FILENO && call->descriptor.fd != STDERR_FILENO)
        return false;
    uint32_t *due = results_due(symptoms, call);
    return *due && (*due)--;
}

void watch_descriptor_open(struct symptoms *symptoms, struct sighting seen)
{
    const struct operation *call = seen.call;
    struct file_past *file = past_of_file(symptoms, call->descriptor.file);
    uint32_t *due = results_due(symptoms, call);
    *due += !file->was_opened && *due < MOST_RESULTS_DUE;
    file->was_opened = true;
    struct descriptor_past *past = PAST(struct descriptor_past, symptoms, PAST_OF_DESCRIPTORS, call,
                                        (uint32_t)call->result.value);
    /* A log that is opened for each line is still written in tiny pieces. */
    bool goes_on = past->file == call->descriptor.file && past->tiny_family == FAMILY_WRITE;
    *past = blank_past(symptoms, call->descriptor.file);
    past->tiny_family = goes_on ? FAMILY_WRITE : FAMILY_NONE;
}

void watch_sync(struct symptoms *symptoms, struct sighting seen)
{
    struct file_past *file = past_of_file(symptoms, seen.call->descriptor.file);
    seen.bytes = file->unsynced_bytes;
    seen.cost = whole_cost(seen.call);
    file->unsynced_bytes = 0;
    if (seen.bytes < SMALL_SYNC_SIZE)
        note_symptom(symptoms, SYMPTOM_EAGER_SYNCS, seen, seen.bytes > 0);
    past_of(symptoms, seen.call)->tiny_family = FAMILY_NONE;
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
        note_symptom(symptoms, SYMPTOM_OVERSIZED_BUFFERS, seen, past->was_read_oversized);
    past->was_read_oversized = is_oversized;
}

static void watch_spinning(struct symptoms *symptoms, struct sighting seen,
                           struct descriptor_past *past)
{
    bool is_refused = seen.call->result.value == -EAGAIN;
    /* A socket's time-out gives EAGAIN too, after a long wait. */
    uint64_t end = end_time_of(seen.call);
    if (is_refused)
        note_symptom(symptoms, SYMPTOM_SPINNING, seen,
                     past->was_refused && end - past->refused_at < SPIN_GAP);
    past->was_refused = is_refused;
    past->refused_at = end;
}

static void watch_tiny(struct symptoms *symptoms, struct sighting seen,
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
        note_symptom(symptoms, family == FAMILY_READ ? SYMPTOM_TINY_READS : SYMPTOM_TINY_WRITES,
                     seen, past->tiny_family == family && !takes_due_result(symptoms, seen.call));
    past->tiny_family = is_tiny ? family : FAMILY_NONE;
}

void watch_sizes(struct symptoms *symptoms, struct sighting seen)
{
    const struct operation *call = seen.call;
    struct descriptor_past *past = past_of(symptoms, call);
    watch_spinning(symptoms, seen, past);
    if (call->is_synchronous && !call->is_stream && seen.bytes && seen.bytes < SMALL_SYNC_SIZE &&
        !slice_is(store_string(symptoms->store, past->file), "/dev/null")) {
        seen.cost = whole_cost(call);
        note_symptom(symptoms, SYMPTOM_SYNCHRONOUS_WRITES, seen, true);
        return;
    }
    watch_tiny(symptoms, seen, past);
    if (call->kind->family == FAMILY_READ)
        watch_buffer(symptoms, seen, past);
}
