#include <stdlib.h>

#include "analysis/symptoms/watchers.h"

/* Nanoseconds. */
enum {
    GUESSED_CALL_COST = 2000,
    GUESSED_SYNC_COST = 1000000,
};

void symptoms_init(struct symptoms *symptoms, const struct store *store)
{
    *symptoms = (struct symptoms){.store = store};
    PACKED_TABLE_INIT(&symptoms->sums, struct row_symptom);
    packed_array_init(&symptoms->files, sizeof(struct file_past));
}

void symptoms_restart(struct symptoms *symptoms)
{
    for (size_t past = 0; past < PAST_COUNT; past++)
        packed_table_deinit(&symptoms->pasts[past]);
    packed_array_deinit(&symptoms->files);
    free(symptoms->places);
    *symptoms = (struct symptoms){symptoms->store, .sums = symptoms->sums};
    packed_array_init(&symptoms->files, sizeof(struct file_past));
}

void symptoms_deinit(struct symptoms *symptoms)
{
    symptoms_restart(symptoms);
    packed_table_deinit(&symptoms->sums);
}

void symptoms_forget_rows(struct symptoms *symptoms)
{
    packed_table_deinit(&symptoms->sums);
    PACKED_TABLE_INIT(&symptoms->sums, struct row_symptom);
}

void *past_in_process(struct symptoms *symptoms, enum past past, size_t size,
                      const struct operation *call, uint32_t number)
{
    const uint32_t key[] = {
        (uint32_t)(call->origin.pid != UNKNOWN_ID ? call->origin.pid : call->origin.tid), number};
    struct packed_table *table = &symptoms->pasts[past];
    if (!table->key_size)
        packed_table_init(table, sizeof key, sizeof key + size);
    uint32_t id =
        past == PAST_OF_READERS || past == PAST_OF_PATHS
            ? packed_table_intern_at_home(
                  table, key, &past_of_file(symptoms, number)->homes[past == PAST_OF_PATHS])
            : packed_table_intern(table, key);
    return (char *)packed_array_at(&table->records, id) + sizeof key;
}

struct file_past *past_of_file(struct symptoms *symptoms, string_id file)
{
    return packed_array_at(&symptoms->files, file);
}

bool may_differ_each_time(const struct symptoms *symptoms, string_id file)
{
    static const char *const starts[] = {"[", "/proc/", "/sys/", "/dev/"};
    struct slice name = store_string(symptoms->store, file);
    return slice_ends(name, "...") || SLICE_ANY(slice_starts, name, starts);
}

uint64_t whole_cost(const struct operation *call)
{
    if (call->duration.is_known)
        return (uint64_t)call->duration.value;
    return call->kind->family == FAMILY_SYNC || call->is_synchronous ? GUESSED_SYNC_COST
                                                                     : GUESSED_CALL_COST;
}

void note_symptom(struct symptoms *symptoms, enum symptom symptom, struct sighting seen,
                  uint64_t wasted)
{
    if (seen.row == NO_ROW)
        return;
    struct symptom_key key = {symptom, seen.row,
                              symptom == SYMPTOM_ROUND_TRIPS ? seen.call->peer : EMPTY_STRING};
    struct symptom_sums *sums =
        &((struct row_symptom *)packed_table_at(&symptoms->sums, &key))->sums;
    sums->calls++;
    sums->wasted += wasted;
    sums->bytes = saturating_add(sums->bytes, seen.bytes);
    sums->requested = saturating_add(sums->requested, requested_by(seen.call));
    sums->cost = saturating_add(sums->cost, seen.cost);
    sums->is_cost_guessed |= !seen.call->duration.is_known;
    sums->peer = seen.call->peer;
}

static void note_write(struct symptoms *symptoms, string_id name, uint64_t bytes)
{
    struct file_past *file = past_of_file(symptoms, name);
    file->unsynced_bytes = saturating_add(file->unsynced_bytes, bytes);
    file->writes++;
}

static void watch_transfer(struct symptoms *symptoms, struct sighting seen)
{
    const struct operation *call = seen.call;
    /* The past of no file is that of all, for the syncs that take no descriptor. */
    if (call->kind->target_arg != NO_ARG && seen.bytes) {
        note_write(symptoms, call->descriptor.file, seen.bytes);
        note_write(symptoms, EMPTY_STRING, seen.bytes);
    }
    /* A request costs no syscall, so many small ones are what a ring is for. */
    if (call->kind->channel == VIA_SYSCALL)
        watch_sizes(symptoms, seen);
    if (call->peer != EMPTY_STRING)
        watch_round_trips(symptoms, seen);
    else if (call->kind->target_arg == NO_ARG)
        watch_reading(symptoms, seen);
}

void symptoms_take(struct symptoms *symptoms, const struct operation *call, uint32_t row)
{
    enum family family = call->kind->family;
    /* Without an exit, the bytes are those that were asked for. */
    struct optional bytes = family == FAMILY_FAULT  ? call->disk
                            : call->result.is_known ? call->bytes
                                                    : call->requested;
    uint64_t cost = whole_cost(call);
    struct sighting seen = {call, row, (uint64_t)bytes.value,
                            cost < LONGEST_WORK ? cost : LONGEST_WORK};
    if (family == FAMILY_OPEN && operation_succeeded(call)) {
        watch_descriptor_open(symptoms, seen);
        watch_reader_open(symptoms, seen);
    }
    if (family == FAMILY_OPEN || family == FAMILY_METADATA)
        watch_path(symptoms, seen);
    else if (family == FAMILY_SYNC)
        watch_sync(symptoms, seen);
    else if (call->descriptor.fd != UNKNOWN_ID || call->requested.is_known ||
             call->kind->channel != VIA_SYSCALL)
        watch_transfer(symptoms, seen);
}
