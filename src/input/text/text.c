#include "input/text/text.h"

#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "input/text/delivery.h"

/*
 * Each thread reads a chunk, parses it while it is still in that core's cache, and delivers it
 * when its turn comes. Only the parsing runs side by side.
 */

enum {
    DEFAULT_CHUNK_SIZE = 256 << 10,
    BINARY_SNIFF_SIZE = 4096,
    BINARY_PATIENCE = 16 << 20, /* How far into binary data a first sample is looked for. */
    TRIES_BEFORE_SLEEP = 200,   /* Waking a thread takes about as long as parsing a chunk. */
};

struct pipeline {
    pthread_mutex_t input_lock;
    struct chunker chunker;
    uint64_t chunks_read;
    bool input_ended;
    bool starts_with_binary;
    atomic_bool has_samples;

    pthread_mutex_t turn_lock;
    pthread_cond_t turn_changed;
    _Atomic uint64_t chunks_delivered;
    struct delivery delivery;
};

struct parser_thread {
    struct pipeline *pipeline;
    struct parsed_chunk parsed;
    pthread_t thread;
};

static void lock_input(struct pipeline *pipeline)
{
    for (int tries = 0; tries < TRIES_BEFORE_SLEEP; tries++) {
        if (pthread_mutex_trylock(&pipeline->input_lock) == 0)
            return;
        sched_yield();
    }
    pthread_mutex_lock(&pipeline->input_lock);
}

static bool read_chunk(struct pipeline *pipeline, struct chunk *chunk, uint64_t *number)
{
    lock_input(pipeline);
    bool has_more = !pipeline->input_ended;
    if (has_more) {
        chunker_next(&pipeline->chunker, chunk);
        *number = pipeline->chunks_read++;
        bool is_hopeless = pipeline->starts_with_binary && !pipeline->has_samples &&
                           pipeline->chunker.bytes_read > BINARY_PATIENCE;
        pipeline->input_ended = chunk->is_last || is_hopeless;
    }
    pthread_mutex_unlock(&pipeline->input_lock);
    return has_more;
}

static void wait_for_turn(struct pipeline *pipeline, uint64_t number)
{
    for (int tries = 0; tries < TRIES_BEFORE_SLEEP; tries++) {
        if (pipeline->chunks_delivered == number)
            return;
        sched_yield();
    }
    pthread_mutex_lock(&pipeline->turn_lock);
    while (pipeline->chunks_delivered != number)
        pthread_cond_wait(&pipeline->turn_changed, &pipeline->turn_lock);
    pthread_mutex_unlock(&pipeline->turn_lock);
}

static void end_turn(struct pipeline *pipeline)
{
    pipeline->has_samples = pipeline->delivery.samples > 0;
    pthread_mutex_lock(&pipeline->turn_lock);
    pipeline->chunks_delivered++;
    pthread_cond_broadcast(&pipeline->turn_changed);
    pthread_mutex_unlock(&pipeline->turn_lock);
}

/* Returns false when the input has ended. */
static bool process_chunk(struct parser_thread *worker)
{
    struct parsed_chunk *parsed = &worker->parsed;
    struct chunk *chunk = &parsed->chunk;
    uint64_t number;
    if (!read_chunk(worker->pipeline, chunk, &number))
        return false;

    parsed->parsed_size = text_parse(&parsed->parser, chunk->text, chunk->own_size, chunk->is_last);

    wait_for_turn(worker->pipeline, number);
    deliver_chunk(&worker->pipeline->delivery, parsed);
    end_turn(worker->pipeline);
    return !chunk->is_last;
}

static void *process_chunks(void *worker)
{
    while (process_chunk(worker))
        continue;
    return NULL;
}

static void run_workers(struct pipeline *pipeline, unsigned count)
{
    struct parser_thread *workers = must_calloc(count, sizeof *workers);
    for (unsigned i = 0; i < count; i++) {
        workers[i].pipeline = pipeline;
        text_parser_init(&workers[i].parsed.parser);
    }

    /* A short input is not worth a thread, and any number of threads can do the job. */
    if (process_chunk(&workers[0])) {
        unsigned started = 1;
        while (started < count && pthread_create(&workers[started].thread, NULL, process_chunks,
                                                 &workers[started]) == 0)
            started++;
        process_chunks(&workers[0]);
        for (unsigned i = 1; i < started; i++)
            pthread_join(workers[i].thread, NULL);
    }

    for (unsigned i = 0; i < count; i++) {
        text_parser_deinit(&workers[i].parsed.parser);
        buffer_deinit(&workers[i].parsed.chunk.storage);
    }
    free(workers);
}

static bool judge_result(const struct pipeline *pipeline, const char *damage, struct error *error)
{
    const struct delivery *delivery = &pipeline->delivery;
    const struct reading *reading = delivery->reading;
    if (delivery->samples) {
        if (damage)
            health_add_unreadable(reading->health, "%s:%" PRIu64 ": %s", reading->name,
                                  delivery->lines + 1, damage);
        return true;
    }

    if (damage)
        return fail(error, "%s:%" PRIu64 ": %s", reading->name, delivery->lines + 1, damage);
    if (!delivery->first_problem_line && !pipeline->starts_with_binary)
        return fail(error, "%s: there is no sample in it; did perf record any events?",
                    reading->name);
    enum problem cause = pipeline->starts_with_binary ? PROBLEM_BINARY : delivery->first_problem;
    return fail(error, "%s:%" PRIu64 ": %s; found no sample of `perf script` in this input",
                reading->name, pipeline->starts_with_binary ? 1 : delivery->first_problem_line,
                problem_text(cause));
}

bool text_read(struct stream *stream, const struct reading *reading, struct error *error)
{
    reading->health->text_inputs++;
    struct pipeline pipeline = {
        .input_lock = PTHREAD_MUTEX_INITIALIZER,
        .starts_with_binary = slice_find_char(stream_peek(stream, BINARY_SNIFF_SIZE), '\0'),
        .turn_lock = PTHREAD_MUTEX_INITIALIZER,
        .turn_changed = PTHREAD_COND_INITIALIZER,
    };
    chunker_init(&pipeline.chunker, stream,
                 reading->chunk_size ? reading->chunk_size : DEFAULT_CHUNK_SIZE);
    delivery_init(&pipeline.delivery, reading);

    run_workers(&pipeline, reading->threads);
    bool ok = judge_result(&pipeline, stream_damage(stream), error);

    delivery_deinit(&pipeline.delivery);
    chunker_deinit(&pipeline.chunker);
    return ok;
}
