#include "input/perfdata/sample_stack.h"

#include "model/location.h"
#include "stack/binary/go_symbols.h"

enum {
    DEFAULT_CHAIN_LIMIT = 127
};

struct stack_walk {
    const struct stack_context *context;
    path_id path;
    size_t depth; /* Of the recorded addresses. */
    uint64_t cookie;
    bool has_kernel_frames;
};

/* A guest's and a hypervisor's code is not in the recording. */
static const struct address_space *space_of_mode(const struct stack_context *context, int mode)
{
    static const struct address_space nowhere;
    if (mode == PERF_RECORD_MISC_KERNEL)
        return context->kernel;
    return mode == PERF_RECORD_MISC_USER ? context->user : &nowhere;
}

static void add_address(struct stack_walk *walk, int mode, uint64_t address, bool is_return_address)
{
    walk->path =
        unwinder_extend(walk->context->unwinder, walk->path, space_of_mode(walk->context, mode),
                        address, is_return_address && address);
    walk->depth++;
    walk->has_kernel_frames |= mode == PERF_RECORD_MISC_KERNEL;
}

static void add_chain(struct stack_walk *walk, const struct sample_record *sample, bool skips_user)
{
    int mode = sample->mode;
    bool is_first = true;
    for (struct byte_cursor in = bytes_of(sample->chain); in.rest.size;) {
        uint64_t entry = bytes_u64(&in);
        if (entry == CONTEXT_USER_DEFERRED) {
            walk->cookie = bytes_u64(&in);
        } else if (entry >= PERF_CONTEXT_MAX) {
            mode = entry == PERF_CONTEXT_KERNEL ? PERF_RECORD_MISC_KERNEL
                   : entry == PERF_CONTEXT_USER ? PERF_RECORD_MISC_USER
                                                : PERF_RECORD_MISC_CPUMODE_UNKNOWN;
            is_first = true;
        } else if (!skips_user || mode != PERF_RECORD_MISC_USER) {
            add_address(walk, mode, entry, !is_first);
            is_first = false;
        }
    }
}

/* With --call-graph lbr, the branches are the calls that have not returned. */
static void add_open_calls(struct stack_walk *walk, const struct sample_record *sample)
{
    struct recorded_branch branch;
    for (struct byte_cursor in = bytes_of(sample->branches); in.rest.size;) {
        bool is_first = in.rest.size == sample->branches.size;
        bytes_copy(&in, &branch, sizeof branch);
        if (is_first)
            add_address(walk, PERF_RECORD_MISC_USER,
                        sample->mode == PERF_RECORD_MISC_USER ? sample->ip : branch.to, false);
        add_address(walk, PERF_RECORD_MISC_USER, branch.from, false);
    }
}

/* The part of the kernel's chain that it read from the frame pointer `goal` on. May be empty. */
static struct slice chain_from(const struct sample_record *sample, uint64_t goal)
{
    struct byte_cursor in = bytes_of(sample->chain);
    while (in.rest.size && bytes_u64(&in) != PERF_CONTEXT_USER)
        continue;
    bytes_u64(&in); /* The leaf. */
    uint64_t fp = 0;
    dump_register(&sample->dump, host_arch.fp, &fp);
    while (fp != goal && in.rest.size && dump_word(&sample->dump, fp, &fp))
        bytes_u64(&in);
    return fp == goal ? in.rest : SLICE("");
}

static bool ends_in_go_function(struct unwinder *unwinder, path_id path, const char *name)
{
    struct placed_rule last;
    uint64_t address;
    return unwinder_pop(unwinder, &path, &last) &&
           binaries_own_address(unwinder->binaries, last.binary, last.position, &address) &&
           is_go_function(binaries_find_symbol(unwinder->binaries, last.binary, address), name);
}

/*
 * Go's callers of C are not in the dump. The kernel's chain has them, if the C code left the frame
 * pointers intact. Beyond a call from C back into Go, nothing shows whether it did.
 */
static enum cut_cause add_go_callers(struct stack_walk *walk, const struct sample_record *sample)
{
    struct unwinder *unwinder = walk->context->unwinder;
    struct byte_cursor in = bytes_of(chain_from(sample, unwinder->last_frame.bases[BASE_FP]));
    while (in.rest.size && !ends_in_go_function(unwinder, walk->path, "runtime.cgocallback") &&
           unwinder_add_caller(unwinder, &walk->path, walk->context->user, bytes_u64(&in) - 1))
        continue;
    return ends_in_go_function(unwinder, walk->path, "runtime.goexit") ? NOT_CUT : CUT_CGO;
}

void path_of_sample(const struct stack_context *context, const struct perf_event_attr *attr,
                    struct sample_record *sample, struct sample_path *path)
{
    struct stack_walk walk = {context, .path = unwinder_start(context->unwinder)};
    bool has_dump = sample->register_abi != PERF_SAMPLE_REGS_ABI_NONE;
    bool can_unwind = sample->register_abi == PERF_SAMPLE_REGS_ABI_64 && !context->is_foreign;
    bool has_calls =
        attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK && sample->branches.size;

    add_chain(&walk, sample, can_unwind || has_calls);
    size_t limit = attr->sample_max_stack ? attr->sample_max_stack : DEFAULT_CHAIN_LIMIT;
    enum cut_cause cause = walk.cookie           ? CUT_NO_USER_PART
                           : walk.depth >= limit ? CUT_CHAIN_LIMIT
                                                 : NOT_CUT;
    if (can_unwind) {
        cause = unwinder_unwind(context->unwinder, &walk.path, context->user, &sample->dump);
        cause = cause == CUT_CGO ? add_go_callers(&walk, sample) : cause;
    } else if (has_calls) {
        add_open_calls(&walk, sample);
    } else {
        /* As in perf's text, a tracepoint without a call graph has no frame. */
        bool shows_ip = has_dump || attr->type != PERF_TYPE_TRACEPOINT;
        if (walk.depth == 0 && shows_ip && attr->sample_type & PERF_SAMPLE_IP)
            add_address(&walk, sample->mode, sample->ip, false);
        cause = has_dump ? CUT_NO_USER_PART : cause;
    }
    *path = (struct sample_path){walk.path, cause, walk.path ? walk.cookie : 0,
                                 walk.has_kernel_frames, has_dump && !can_unwind};
}

static enum cpu_mode cpu_mode_of(uint16_t misc_mode)
{
    static const enum cpu_mode modes[PERF_RECORD_MISC_CPUMODE_MASK + 1] = {
        [PERF_RECORD_MISC_KERNEL] = CPU_MODE_KERNEL,
        [PERF_RECORD_MISC_USER] = CPU_MODE_USER,
        [PERF_RECORD_MISC_HYPERVISOR] = CPU_MODE_HYPERVISOR,
        [PERF_RECORD_MISC_GUEST_KERNEL] = CPU_MODE_GUEST_KERNEL,
        [PERF_RECORD_MISC_GUEST_USER] = CPU_MODE_GUEST_USER,
    };
    return modes[misc_mode];
}

static frame_id location_at(const struct stack_context *context, int mode, uint64_t address)
{
    struct unwinder *unwinder = context->unwinder;
    path_id path = unwinder_extend(unwinder, unwinder_start(unwinder), space_of_mode(context, mode),
                                   address, false);
    return location_of_stack(unwinder->binaries->store, unwinder_stack(unwinder, path, NOT_CUT));
}

/* A branch may cross between the kernel and the program, whichever of them was sampled. */
static frame_id location_of_branch_end(const struct stack_context *context, int mode,
                                       uint64_t address)
{
    if (mode == PERF_RECORD_MISC_KERNEL || mode == PERF_RECORD_MISC_USER)
        mode = address_space_find(context->user, address) ? PERF_RECORD_MISC_USER
                                                          : PERF_RECORD_MISC_KERNEL;
    return address ? location_at(context, mode, address) : NO_LOCATION;
}

struct cpu_state state_of_sample(const struct stack_context *context,
                                 const struct perf_event_attr *attr,
                                 const struct sample_record *sample, struct buffer *branches)
{
    branches->size = 0;
    for (struct byte_cursor in = bytes_of(sample->branches); in.rest.size;) {
        struct recorded_branch recorded;
        bytes_copy(&in, &recorded, sizeof recorded);
        struct branch branch = {recorded.from, recorded.to, recorded.flags, NO_LOCATION,
                                NO_LOCATION};
        branch.from_location = location_of_branch_end(context, sample->mode, branch.from);
        branch.to_location = location_of_branch_end(context, sample->mode, branch.to);
        buffer_add(branches, KEY_OF(branch));
    }
    bool has_ip = attr->sample_type & PERF_SAMPLE_IP;
    return (struct cpu_state){sample->ip, has_ip, cpu_mode_of(sample->mode),
                              has_ip ? location_at(context, sample->mode, sample->ip) : NO_LOCATION,
                              buffer_slice(branches)};
}
