/* What the watchers of symptoms share. Each file of this folder has those for one kind of waste. */
#ifndef ANALYSIS_SYMPTOMS_WATCHERS_H
#define ANALYSIS_SYMPTOMS_WATCHERS_H

#include "analysis/symptoms/symptoms.h"

struct sighting {
    const struct operation *call;
    uint32_t row;
    uint64_t bytes;
    uint64_t cost; /* Nanoseconds that a fix would save. */
};

struct file_past {
    uint64_t unsynced_bytes;
    uint64_t writes;
    uint64_t changes;     /* Of its name or attributes; for a folder, also of the names in it. */
    uint64_t discoveries; /* Of a folder: the paths below it that some process first looked up. */
    uint32_t homes[2];    /* Of its first process, in PAST_OF_READERS and PAST_OF_PATHS. */
    bool was_opened;
};

/* `wasted` is 0 or 1, but for a call that is as bad as many. */
void note_symptom(struct symptoms *symptoms, enum symptom symptom, struct sighting seen,
                  uint64_t wasted);

/*
 * What the call's process remembers under a number, valid until the next call for that past. It is
 * zeroed at first, and has one size.
 */
void *past_in_process(struct symptoms *symptoms, enum past past, size_t size,
                      const struct operation *call, uint32_t number);
#define PAST(type, symptoms, past, call, number) \
    ((type *)past_in_process(symptoms, past, sizeof(type), call, number))

/* Valid until the next call, or one of past_in_process. */
struct file_past *past_of_file(struct symptoms *symptoms, string_id file);

/* All of its time, for a call whose waiting a fix would save too. */
uint64_t whole_cost(const struct operation *call);

/* UINT64_MAX if the entry does not say. */
static inline uint64_t requested_by(const struct operation *call)
{
    return call->requested.is_known ? (uint64_t)call->requested.value : UINT64_MAX;
}

static inline uint64_t end_time_of(const struct operation *call)
{
    return call->origin.time + (uint64_t)call->duration.value;
}

/* A cut name may stand for many files, and some folders have new contents at every look. */
bool may_differ_each_time(const struct symptoms *symptoms, string_id file);

/* buffering.c */
void watch_descriptor_open(struct symptoms *symptoms, struct sighting seen);
void watch_sync(struct symptoms *symptoms, struct sighting seen);
void watch_sizes(struct symptoms *symptoms, struct sighting seen);

/* reading.c */
void watch_reader_open(struct symptoms *symptoms, struct sighting seen);
void watch_reading(struct symptoms *symptoms, struct sighting seen);

/* lookups.c */
void watch_path(struct symptoms *symptoms, struct sighting seen);

/* round_trips.c */
void watch_round_trips(struct symptoms *symptoms, struct sighting seen);

#endif
