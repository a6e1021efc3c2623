/*
 * Fetches the headers of coming records. Each is a cache miss, and only it tells where the next one
 * is. Samples are mostly of one size, so the guess is that whole samples follow, with a few small
 * records between them.
 */
#ifndef INPUT_PERFDATA_HEADER_GUESSES_H
#define INPUT_PERFDATA_HEADER_GUESSES_H

#include "util/slice.h"

enum {
    TIME_AND_ID_REACH = 56,
    SMALL_RECORD = 128,
    SMALL_RECORDS_SIZE = 3 * SMALL_RECORD,
    LARGE_RECORD = 1024,
    SAMPLES_AHEAD = 3,
    SMALL_RECORDS_AHEAD = 2048, /* Bytes. The processor's own prefetch stops at each page. */
};

/* A zeroed one is ready. */
struct header_guesses {
    size_t previous_size;
    size_t large_size; /* Of the last large record. */
};

static inline void prefetch_header(struct slice rest, size_t at)
{
    if (rest.size > at + TIME_AND_ID_REACH) {
        __builtin_prefetch(rest.data + at);
        __builtin_prefetch(rest.data + at + TIME_AND_ID_REACH);
    }
}

/* `rest` starts with a record of this size. */
static inline void prefetch_headers(struct header_guesses *guesses, struct slice rest, size_t size)
{
    if (size >= LARGE_RECORD)
        guesses->large_size = size;
    if (size == guesses->previous_size) {
        prefetch_header(rest, 16 * size);
    } else if (!guesses->large_size) {
        prefetch_header(rest, SMALL_RECORDS_AHEAD);
    } else if (size < LARGE_RECORD) {
        for (size_t samples = 0; samples < SAMPLES_AHEAD; samples++)
            for (size_t at = 0; at < size; at += SMALL_RECORD)
                prefetch_header(rest, samples * guesses->large_size + SMALL_RECORDS_SIZE + at);
    } else {
        for (size_t samples = 1; samples <= SAMPLES_AHEAD; samples++)
            for (size_t at = 0; at < SMALL_RECORDS_SIZE; at += SMALL_RECORD)
                prefetch_header(rest, samples * size + at);
    }
    guesses->previous_size = size;
}

#endif
