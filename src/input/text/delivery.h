/* Hands parsed chunks to the sink, in order. Only one thread at a time may use it. */
#ifndef INPUT_TEXT_DELIVERY_H
#define INPUT_TEXT_DELIVERY_H

#include "input/deferred.h"
#include "input/reading.h"
#include "input/text/chunker.h"
#include "input/text/parser.h"

struct delivery {
    const struct reading *reading;
    struct deferrals deferrals;
    struct table whole_comms; /* The string ids of the comms seen on one line. */

    uint64_t next_record;     /* Its offset. */
    uint64_t lines;           /* Before it. */
    struct buffer unfinished; /* From that record up to the next chunk, if it starts earlier. */
    size_t size_when_starved;

    uint64_t samples;
    uint64_t last_problem_end;
    uint64_t first_problem_line; /* 0 if there was none. */
    enum problem first_problem;
};

/* A chunk, and what its thread worked out on the guess that it starts with a record. */
struct parsed_chunk {
    struct chunk chunk;
    struct text_parser parser;
    size_t parsed_size;
};

void delivery_init(struct delivery *delivery, const struct reading *reading);
void delivery_deinit(struct delivery *delivery);

/* Delivers the next chunk, after parsing it again if the guess was wrong. */
void deliver_chunk(struct delivery *delivery, struct parsed_chunk *parsed);

const char *problem_text(enum problem cause);

#endif
