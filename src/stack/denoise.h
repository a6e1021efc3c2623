/* Takes out of names what differs between two runs, or two builds, that do the same I/O. */
#ifndef STACK_DENOISE_H
#define STACK_DENOISE_H

#include "util/buffer.h"

enum noise {
    NOISE_OF_RUNS,   /* Addresses, pids and JIT tiers. */
    NOISE_OF_BUILDS, /* Also lambda numbers, clone suffixes and versions. */
};

/* Each sets `out`. The first takes one part of a frame's name, as it is shown. */
void denoise_frame(struct buffer *out, struct slice name, enum noise noise);

/* The public name of a function of libc: "pread" for "__GI___libc_pread64". */
void denoise_libc_function(struct buffer *out, struct slice name);

/* "pool-N-thread-N". With `takes_any_number` also "workerN", which would spoil "sqlite3". */
void denoise_comm(struct buffer *out, struct slice comm, bool takes_any_number);

/* Makes a name relative if it is inside `folder`, and puts X or N for what is random in it. */
void denoise_file(struct buffer *out, struct slice file, struct slice folder);

/* Puts N for a port that the kernel picked, and treats the path of a socket as a file's. */
void denoise_peer(struct buffer *out, struct slice peer);

/* What denoise_file makes of a name that lies in /tmp itself. */
void denoise_temporary_name(struct buffer *out, struct slice name);

/* "log" for "log.part.0". */
struct slice without_clone_suffixes(struct slice name);

#endif
