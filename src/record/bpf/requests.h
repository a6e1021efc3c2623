/*
 * Joins each asynchronous request to its completions and to the stack of its batch, which may come
 * in either order, and shares out what the kernel charged for storage.
 */
#ifndef RECORD_BPF_REQUESTS_H
#define RECORD_BPF_REQUESTS_H

#include <sys/queue.h>

#include "record/bpf/operations.h"

TAILQ_HEAD(request_list, pending_request);

struct requests {
    struct capture *capture;
    struct file_names *names;
    bool counts_disk;
    void *by_user_data;         /* A tree of tsearch. */
    struct table by_address;    /* That of a kernel's request -> struct pending_request * */
    struct table submitters;    /* By tid. */
    struct table charges;       /* By pid. */
    struct request_list by_age; /* Those in flight. */
    size_t count;
};

/* It must not be moved. */
void requests_init(struct requests *requests, struct capture *capture, struct file_names *names,
                   bool counts_disk);

/* Sends what is still kept back. Call it before deinit, if any record has been given. */
void requests_finish(struct requests *requests);
void requests_deinit(struct requests *requests);

void requests_submit(struct requests *requests, struct reported_thread *thread,
                     const struct request_record *record);
void requests_end_batch(struct requests *requests, const struct call_record *record,
                        stack_id stack);
void requests_punt(struct requests *requests, const struct completion_record *record);
void requests_complete(struct requests *requests, struct reported_thread *thread,
                       const struct completion_record *record);

#endif
