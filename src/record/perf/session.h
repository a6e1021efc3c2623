/* What the parts of the perf backend share. */
#ifndef RECORD_PERF_SESSION_H
#define RECORD_PERF_SESSION_H

#include "record/perf/drain.h"
#include "record/perf/intake.h"
#include "record/perf/probes.h"
#include "record/perf/throttle.h"

/* The members point at each other, so it must not be moved. */
struct session {
    const struct record_job *job;
    struct capture *capture;
    struct decoder decoder;
    struct intake intake;
    struct probes probes;
    struct rings rings;
    struct drain drain;
    struct throttle throttle;
};

/* Drains once, and relays what is ready. */
void session_round(struct session *session);

/* Switches off the events of calls, draining meanwhile. False if `total` lacks a count. */
bool session_stop(struct session *session, struct sample_count *total);

/* Begins to record every thread of the processes that the job's target is attached to. */
bool session_attach(struct session *session, struct error *error);

#endif
