#include "record/ptrace/unwinding.h"

#include <sys/uio.h>

#include "record/ptrace/registers.h"

struct stack_fetcher {
    struct tracer *tracer;
    struct tracee *tracee;
    uint64_t sp;
};

static bool fetch_word(void *context, uint64_t address, uint64_t *value)
{
    const struct stack_fetcher *fetcher = context;
    if (!memory_read(&fetcher->tracer->memory, address, value, sizeof *value))
        return false;
    uint64_t end = address + sizeof *value;
    if (end - fetcher->sp <= STACK_COPY_SIZE && end > fetcher->tracee->stack_end)
        fetcher->tracee->stack_end = end;
    return true;
}

/* Takes one syscall for all that earlier walks have needed. The rest comes a page at a time. */
static struct slice copy_stack(struct tracer *tracer, struct tracee *tracee, uint64_t sp)
{
    if (tracee->stack_end - sp > STACK_COPY_SIZE) {
        tracee->stack_end = 0;
        return SLICE("");
    }
    struct iovec ours = {tracer->stack_copy, tracee->stack_end - sp};
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is the other process's. */
    struct iovec theirs = {(void *)(uintptr_t)sp, ours.iov_len};
    ssize_t size = process_vm_readv(tracee->ids.tid, &ours, 1, &theirs, 1, 0);
    return (struct slice){tracer->stack_copy, size > 0 ? (size_t)size : 0};
}

bool unwind_tracee(struct tracer *tracer, struct tracee *tracee, stack_id *stack)
{
    struct thread_ids thread = tracee->ids;
    struct machine *machine = &tracer->capture->machine;
    struct stack_fetcher fetcher = {tracer, tracee, 0};
    uint64_t registers[MAX_REGISTERS];
    struct stack_dump dump = {.fetch = fetch_word, .context = &fetcher};
    if (!registers_for_unwinding(thread.tid, registers, &dump))
        return false;
    dump_register(&dump, host_arch.sp, &fetcher.sp);
    dump.stack = copy_stack(tracer, tracee, fetcher.sp);

    const struct address_space *space = machine_thread(machine, thread.pid, thread.tid).space;
    const struct process_runtimes *runtimes =
        runtimes_of_process(&tracer->capture->runtimes, thread.pid, space);
    if (runtimes) {
        walk_prepare(&tracer->walk, &machine->unwinder, space, &dump, &tracer->memory);
        walk_with_runtimes(&tracer->walk, runtimes);
        *stack = placed_stack_intern(&tracer->walk.stack, &tracer->capture->raw);
        return true;
    }
    path_id path = unwinder_start(&machine->unwinder);
    enum cut_cause cause = unwinder_unwind(&machine->unwinder, &path, space, &dump);
    *stack = unwinder_stack(&machine->unwinder, path, cause);
    return true;
}
