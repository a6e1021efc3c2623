/*
 * When Go calls C, its own frames are on a stack that perf does not copy. The kernel can follow
 * frame pointers there, but in most other programs that costs each call a page fault.
 */
#ifndef RECORD_PERF_GO_CALLERS_H
#define RECORD_PERF_GO_CALLERS_H

#include "input/perfdata/event_list.h"
#include "record/recorder.h"

/* If the command or an attached process is Go, adds a call chain to the events with a dump. */
void ask_for_go_callers(const struct record_job *job, struct event_list *events);

#endif
