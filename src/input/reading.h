/* What a reader is given, and where it puts what it finds. */
#ifndef INPUT_READING_H
#define INPUT_READING_H

#include "input/file_stream.h"
#include "model/health.h"
#include "model/sink.h"
#include "stack/binary/binary.h"

struct reading {
    const char *name; /* Of the input, for messages. */
    const char *path; /* NULL for standard input. */
    struct store *store;
    struct health *health;
    struct sink sink;
    struct sample_sink samples; /* The pairing in front of `sink`. read_any_input sets it. */
    struct progress progress;
    struct symbol_options symbols;
    bool unwinds_plainly; /* By unw_step alone. */
    unsigned threads;     /* At least 1. What is read does not depend on it. */
    size_t chunk_size;    /* Bytes taken from the input at a time; 0 for the default. */
};

#endif
