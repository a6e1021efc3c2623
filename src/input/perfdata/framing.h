/*
 * Splits a recording's bytes into records: the kernel's go to be ordered, perf's are read at once.
 */
#ifndef INPUT_PERFDATA_FRAMING_H
#define INPUT_PERFDATA_FRAMING_H

#include "input/perfdata/header_guesses.h"
#include "input/perfdata/ordering.h"
#include "input/stream.h"
#include "input/zstd_stream.h"

/* A sequence of records. Compressed records carry a second one, split anywhere. */
struct record_source {
    struct block *block;
    size_t position;   /* In the block, of the next record. */
    uint64_t trailing; /* Bytes still to come of a payload that follows its record. */
    bool trailing_is_tracing_data;
    bool is_broken;
    struct header_guesses guesses;
};

struct framing {
    struct ordering ordering;
    struct blocks *blocks;
    struct record_source outer;
    struct record_source inner;
    struct zstd_decoder *zstd;
    uint64_t inflated_size;
    struct buffer tracing_data;
    size_t round_start;
    size_t round_size; /* Of the last that has ended. */
    size_t scan_end;   /* Of the records that a second thread may scan; else 0. */
};

void framing_init(struct framing *framing, struct decoder *decoder, struct blocks *blocks);
void framing_deinit(struct framing *framing);

/*
 * Call one of these, once. They decode all that can be read, and put the rest into health.
 * `is_complete` is false if the caller knows, and reports, that the records end too early.
 */
void framing_read_mapped(struct framing *framing, struct block *file, size_t start, size_t end,
                         bool is_complete);
void framing_read_stream(struct framing *framing, struct stream *stream, uint64_t offset);

#endif
