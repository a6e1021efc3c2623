#include "record/relay.h"

#include <unistd.h>

#include "util/clock.h"

enum {
    MICROSECONDS_BETWEEN_TRIES = 200
};

void batch_deinit(struct relay_batch *batch)
{
    buffer_deinit(&batch->definitions);
    buffer_deinit(&batch->events);
}

void relay_init(struct relay *relay)
{
    *relay = (struct relay){0};
    sem_init(&relay->posted, 0, 0);
}

void relay_deinit(struct relay *relay)
{
    for (size_t i = 0; i < RELAY_SLOTS; i++)
        batch_deinit(&relay->slots[i]);
    sem_destroy(&relay->posted);
}

bool relay_is_idle(const struct relay *relay)
{
    return relay->finished == relay->sent;
}

void relay_send(struct relay *relay, struct relay_batch *batch)
{
    while (relay->sent - relay->finished == RELAY_SLOTS)
        usleep(MICROSECONDS_BETWEEN_TRIES);

    /* The sender frees what it allocated, so that the two never meet in the allocator's lock. */
    struct relay_batch spare = {0};
    for (size_t finished = relay->finished; relay->reclaimed < finished; relay->reclaimed++) {
        batch_deinit(&spare);
        spare = relay->slots[relay->reclaimed % RELAY_SLOTS];
        relay->slots[relay->reclaimed % RELAY_SLOTS] = (struct relay_batch){0};
    }
    relay->slots[relay->sent % RELAY_SLOTS] = *batch;
    relay->sent++;
    sem_post(&relay->posted);
    *batch = spare;
    batch->definitions.size = batch->events.size = 0;
}

void relay_close(struct relay *relay)
{
    relay->is_closed = true;
    sem_post(&relay->posted);
}

const struct relay_batch *relay_receive(struct relay *relay, uint64_t timeout)
{
    uint64_t deadline = monotonic_time() + timeout;
    struct timespec until = {(time_t)(deadline / NANOSECONDS_PER_SECOND),
                             (long)(deadline % NANOSECONDS_PER_SECOND)};
    if (sem_clockwait(&relay->posted, CLOCK_MONOTONIC, &until) != 0 || relay_is_idle(relay))
        return NULL;
    return &relay->slots[relay->finished % RELAY_SLOTS];
}

void relay_finish_batch(struct relay *relay)
{
    relay->finished++;
}

bool relay_has_ended(const struct relay *relay)
{
    return relay->is_closed && relay_is_idle(relay);
}
