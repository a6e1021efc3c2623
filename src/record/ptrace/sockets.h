/* Finds the peers of a stopped thread's sockets. */
#ifndef RECORD_PTRACE_SOCKETS_H
#define RECORD_PTRACE_SOCKETS_H

#include "record/ptrace/tracer.h"

/* At the exit of a call that made or connected the socket `fd`, or accepted it. */
void report_peer_of_call(struct tracer *tracer, const struct tracee *tracee, int32_t fd);

/* For a descriptor that no recorded call has made. It need not be a socket. */
void report_found_peer(struct tracer *tracer, struct thread_ids thread, int32_t fd);

/* At the exit of a send or receive: the peer whose address it has, or EMPTY_STRING. */
string_id peer_of_message(struct tracer *tracer, const struct invocation *call, int64_t result);

#endif
