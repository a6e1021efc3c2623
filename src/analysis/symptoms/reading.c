/* What is read more than once, or in an order that the disk is slow at. */
#include "analysis/symptoms/watchers.h"

enum {
    PLACE_COUNT = 1 << 15,
    FREE_READINGS = 2, /* Of one place: many formats need a second pass. */
    SMALL_READ_SIZE = 16 << 10,
    LARGE_READ_SIZE = 1 << 20,
    NEARBY = 64 << 10,
};

/* Of one file in one process, which may read it through a copy of the descriptor. */
struct reader_past {
    uint64_t version; /* Of the file when it was last opened and read; 0 before. */
    uint64_t open_cost;
    uint64_t next_offset; /* After its last read from the disk. */
    bool is_unread;       /* Since it was opened. */
};

/* A place that a process has read, in one version of a file. Later ones push it out. */
struct read_place {
    uint64_t hash;
    uint64_t readings;
};

static struct reader_past *reader_of(struct symptoms *symptoms, const struct operation *call)
{
    return PAST(struct reader_past, symptoms, PAST_OF_READERS, call, call->descriptor.file);
}

static uint64_t version_of(struct symptoms *symptoms, string_id name)
{
    const struct file_past *file = past_of_file(symptoms, name);
    return file->writes + file->changes + 1;
}

void watch_reader_open(struct symptoms *symptoms, struct sighting seen)
{
    struct reader_past *reader = reader_of(symptoms, seen.call);
    reader->is_unread = true;
    reader->open_cost = seen.cost;
}

static void watch_rereading(struct symptoms *symptoms, struct sighting seen,
                            struct reader_past *reader)
{
    string_id file = seen.call->descriptor.file;
    reader->is_unread = false;
    /* Some of C's headers are made to be included again and again. */
    if (may_differ_each_time(symptoms, file) ||
        slice_ends(store_string(symptoms->store, file), ".h"))
        return;
    uint64_t version = version_of(symptoms, file);
    seen.cost += reader->open_cost;
    if (reader->version == version)
        note_symptom(symptoms, SYMPTOM_REREADS, seen, true);
    reader->version = version;
}

static void watch_place(struct symptoms *symptoms, struct sighting seen)
{
    const struct operation *call = seen.call;
    string_id file = call->descriptor.file;
    if (!symptoms->places)
        symptoms->places = must_calloc(PLACE_COUNT, sizeof *symptoms->places);
    const uint64_t key[] = {(uint64_t)call->origin.pid, file, version_of(symptoms, file),
                            (uint64_t)call->offset.value};
    uint64_t hash = hash_bytes(KEY_OF(key));
    struct read_place *place = &symptoms->places[hash % PLACE_COUNT];
    *place = (struct read_place){hash, place->hash == hash ? place->readings + 1 : 1};
    if (place->readings > FREE_READINGS && file != EMPTY_STRING &&
        !may_differ_each_time(symptoms, file))
        note_symptom(symptoms, SYMPTOM_RESCANS, seen, 1 + seen.bytes / LARGE_READ_SIZE);
}

static void watch_scatter(struct symptoms *symptoms, struct sighting seen,
                          struct reader_past *reader)
{
    uint64_t offset = (uint64_t)seen.call->offset.value;
    bool is_nearby = offset - reader->next_offset + NEARBY < (uint64_t)2 * NEARBY;
    reader->next_offset = offset + (uint64_t)seen.call->disk.value;
    seen.cost = whole_cost(seen.call);
    /* More from the disk than that is read-ahead, so the kernel has seen an order. */
    if (!is_nearby && seen.bytes <= SMALL_READ_SIZE && seen.call->disk.value < NEARBY)
        note_symptom(symptoms, SYMPTOM_SCATTERED_READS, seen, true);
}

void watch_reading(struct symptoms *symptoms, struct sighting seen)
{
    const struct operation *call = seen.call;
    if (!seen.bytes)
        return;
    struct reader_past *reader = reader_of(symptoms, call);
    bool is_read = call->kind->family == FAMILY_READ;
    if (is_read && reader->is_unread)
        watch_rereading(symptoms, seen, reader);
    if (is_read && call->offset.is_known)
        watch_place(symptoms, seen);
    /* Many requests in flight are the remedy. */
    if (call->offset.is_known && call->disk.value > 0 && !syscall_is_request(call->kind))
        watch_scatter(symptoms, seen, reader);
}
