/* The ptrace syscall as the kernel has it, with numbers for arguments and results. */
#ifndef UTIL_PTRACE_REQUEST_H
#define UTIL_PTRACE_REQUEST_H

#include <stdint.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Returns -1 with errno set if it fails. PTRACE_PEEKDATA stores its word at `data`. */
static inline long ptrace_request(long request, long tid, uint64_t address, uint64_t data)
{
    return syscall(SYS_ptrace, request, tid, address, data);
}

#endif
