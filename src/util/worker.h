/*
 * A second thread that does one job at a time, while its owner prepares the next. A job must not
 * touch the store, which the owner may be changing.
 */
#ifndef UTIL_WORKER_H
#define UTIL_WORKER_H

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

/* A zeroed one has no thread, and does each job at once. It must not be moved. */
struct worker {
    bool has_thread;
    bool is_busy;
    pthread_t thread;
    sem_t given, done;
    void (*job)(void *context);
    void *context;
};

/* If no thread can be had, it stays as it was. */
void worker_start(struct worker *worker);

/* Waits for the last job. */
void worker_deinit(struct worker *worker);

/* Waits for the last job, and starts this one. */
void worker_give(struct worker *worker, void (*job)(void *context), void *context);
void worker_wait(struct worker *worker);

/* Whether worker_wait would have to wait. */
static inline bool worker_is_busy(struct worker *worker)
{
    if (worker->is_busy && sem_trywait(&worker->done) == 0)
        worker->is_busy = false;
    return worker->is_busy;
}

#endif
