#include "util/worker.h"

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

static void *work(void *context)
{
    struct worker *worker = context;
    for (await(&worker->given); worker->job; await(&worker->given)) {
        worker->job(worker->context);
        sem_post(&worker->done);
    }
    return NULL;
}

void worker_start(struct worker *worker)
{
    sem_init(&worker->given, 0, 0);
    sem_init(&worker->done, 0, 0);
    worker->has_thread = pthread_create(&worker->thread, NULL, work, worker) == 0;
}

void worker_deinit(struct worker *worker)
{
    if (!worker->has_thread)
        return;
    worker_give(worker, NULL, NULL);
    pthread_join(worker->thread, NULL);
    *worker = (struct worker){0};
}

void worker_wait(struct worker *worker)
{
    if (worker->is_busy)
        await(&worker->done);
    worker->is_busy = false;
}

void worker_give(struct worker *worker, void (*job)(void *context), void *context)
{
    if (!worker->has_thread) {
        job(context);
        return;
    }
    worker_wait(worker);
    worker->job = job;
    worker->context = context;
    worker->is_busy = true;
    sem_post(&worker->given);
}
