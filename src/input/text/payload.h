/*
 * A tracepoint's values as perf prints them:
 *
 *     fd: 0x00000003, buf: 0x7f00 ({0x6f} "o"), count: 0x00000001    a syscall's entry
 *     0x1                                                            its exit
 *     [FAILED TO PARSE] __syscall_nr=1 fd=3 buf=0x7f00 count=1       either, unformatted
 *     prev_comm=sh prev_pid=7 ==> next_comm=pool 7                   most others
 *
 * The text must not include a raw buffer (raw_buffer.h) or a one-line sample's frame.
 */
#ifndef INPUT_TEXT_PAYLOAD_H
#define INPUT_TEXT_PAYLOAD_H

#include "model/sample.h"

#define UNFORMATTED_MARK "[FAILED TO PARSE]"

/* The result borrows `text`. */
struct payload text_payload(struct slice text, struct syscall_event role);

/*
 * Fills a syscall event's `syscall`, `args` and `arg_count` from its payload, as far as they can be
 * read. Returns whether it is plain: "name: 0xHEX, name: 0xHEX" at an entry, or "0xHEX" at an exit.
 */
bool decode_syscall_args(struct sample *sample, struct syscall_event role);

/* A 32-bit kernel's error. No syscall in the table can succeed with such a result. */
static inline uint64_t widened_result(uint64_t result)
{
    const uint64_t max_errno = 4095;
    return result <= UINT32_MAX && result > UINT32_MAX - max_errno ? result | ~(uint64_t)UINT32_MAX
                                                                   : result;
}

#endif
