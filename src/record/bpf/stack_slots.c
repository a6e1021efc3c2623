#include "record/bpf/stack_slots.h"

#include <bpf/bpf.h>
#include <stdlib.h>

#include "record/user_registers.h"
#include "util/byte_cursor.h"

/* Pages that follow each other in the program's memory. */
struct copied_run {
    uint64_t address;
    size_t offset; /* In `bytes`. */
    size_t size;
};

struct cpu_stack {
    struct slot_stack last_sent;
    struct buffer bytes;
    struct copied_run *runs;
    size_t run_count, run_capacity;
};

static void give_rule(struct stack_slots *slots, struct code_position key, struct unwind_rule rule)
{
    uint32_t known = slots->given.count;
    if (table_intern(&slots->given, KEY_OF(key)) == known)
        bpf_map_update_elem(slots->rules_fd, &key, &rule, BPF_ANY);
}

/* The first, for anonymous memory, stays. */
static void start_rules_again(struct stack_slots *slots)
{
    for (uint32_t id = 1; id < slots->given.count; id++)
        bpf_map_delete_elem(slots->rules_fd, table_key(&slots->given, id).data);
    table_clear(&slots->given);
    give_rule(slots, (struct code_position){0}, frame_pointer_rule);
}

void stack_slots_init(struct stack_slots *slots, const struct program *program,
                      struct runtimes *runtimes)
{
    size_t slot_count =
        program->cpu_count * (program->control->sets_per_cpu + FAULT_SETS) * STACKS_IN_SET;
    *slots = (struct stack_slots){
        .unwinder = runtimes->unwinder,
        .rules_fd = program->rules_fd,
        .stacks = must_calloc(slot_count, sizeof *slots->stacks),
        .cpus = must_calloc(program->cpu_count * LANE_COUNT, sizeof *slots->cpus),
        .cpu_count = program->cpu_count,
    };
    table_init(&slots->code_ids, sizeof(struct code_id));
    table_init(&slots->given, 0);
    runtime_stacks_init(&slots->runtimes, program, runtimes);
    start_rules_again(slots);
}

void stack_slots_deinit(struct stack_slots *slots)
{
    for (size_t cpu = 0; cpu < slots->cpu_count * LANE_COUNT; cpu++) {
        buffer_deinit(&slots->cpus[cpu].bytes);
        free(slots->cpus[cpu].runs);
    }
    free(slots->cpus);
    free(slots->stacks);
    table_deinit(&slots->code_ids);
    table_deinit(&slots->given);
    runtime_stacks_deinit(&slots->runtimes);
}

static struct cpu_stack *lane_of(const struct stack_slots *slots, const struct record_head *head)
{
    return &slots->cpus[head->cpu * LANE_COUNT + head->flags];
}

void stack_slots_take_walk(struct stack_slots *slots, struct stack_owner owner,
                           const struct stack_record *record, struct slice frames)
{
    const struct address_space *space = owner.space;
    path_id start = unwinder_start(slots->unwinder);
    path_id path = start;
    enum cut_cause cause = record->reached_root     ? NOT_CUT
                           : record->could_not_read ? CUT_UNREADABLE
                           : frames.size / sizeof(struct walked_frame) == MAX_UNWOUND_FRAMES
                               ? CUT_DEPTH_LIMIT
                               : CUT_BAD_CALLER;
    for (struct byte_cursor in = bytes_of(frames); in.rest.size;) {
        struct walked_frame frame;
        bytes_copy(&in, &frame, sizeof frame);
        if (unwinder_add_caller(slots->unwinder, &path, space, frame.address))
            continue;
        /* A caller in no known code could be anything, but the first address is a fact. */
        if (path == start)
            path = unwinder_extend(slots->unwinder, path, space, frame.address, false);
        cause = CUT_BAD_CALLER;
        break;
    }
    stack_id stack = unwinder_stack(slots->unwinder, path, cause);
    *(record->slot == STACK_JUST_SENT ? &lane_of(slots, &record->head)->last_sent
                                      : &slots->stacks[record->slot]) =
        owner.runtimes ? place_walked_stack(&slots->runtimes, stack, frames)
                       : (struct slot_stack){stack, 0};
}

static uint64_t end_of(const struct copied_run *run)
{
    return run->address + run->size;
}

void stack_slots_take_page(struct stack_slots *slots, const struct page_record *record)
{
    struct cpu_stack *cpu = lane_of(slots, &record->head);
    if (record->is_first)
        cpu->run_count = cpu->bytes.size = 0;
    if (!cpu->run_count || end_of(&cpu->runs[cpu->run_count - 1]) != record->address) {
        RESERVE(cpu->runs, cpu->run_capacity, cpu->run_count + 1);
        cpu->runs[cpu->run_count++] = (struct copied_run){record->address, cpu->bytes.size, 0};
    }
    cpu->runs[cpu->run_count - 1].size += record->size;
    buffer_add(&cpu->bytes, (struct slice){record->bytes, record->size});
}

static bool fetch_copied_word(void *context, uint64_t address, uint64_t *value)
{
    const struct cpu_stack *cpu = context;
    for (const struct copied_run *run = cpu->runs; run < cpu->runs + cpu->run_count; run++) {
        struct slice bytes = {cpu->bytes.data + run->offset, run->size};
        struct byte_cursor in = bytes_at(bytes, address - run->address, sizeof *value);
        *value = bytes_u64(&in);
        if (!in.overrun)
            return true;
    }
    return false;
}

/* The kernel says by which id it knows the binary. From then on, all of its rules can be given. */
static void give_missing_rule(struct stack_slots *slots, const struct address_space *space,
                              const struct copy_record *record)
{
    const struct mapping *mapping = address_space_find(space, record->missing_address);
    if (!mapping)
        return;
    if (mapping->binary->kind != BINARY_JIT && !record->missing.code.moved_after) {
        if (position_in_binary(mapping, record->missing_address) != record->missing.position)
            return;
        *(struct code_id *)table_at(&slots->code_ids, KEY_OF(mapping->binary->number)) =
            record->missing.code;
    }
    struct frame_state frame = {record->missing_address, .is_first = record->is_exact_address};
    give_rule(slots, record->missing, unwinder_rule_at(slots->unwinder, space, &frame));
}

static void give_rules_of_path(struct stack_slots *slots, path_id path)
{
    for (struct placed_rule last; unwinder_pop(slots->unwinder, &path, &last);) {
        const struct code_id *code =
            last.binary ? table_get(&slots->code_ids, KEY_OF(last.binary->number)) : NULL;
        if (code && last.rule.kind != RULE_UNKNOWN)
            give_rule(slots, (struct code_position){*code, last.position}, last.rule);
    }
}

void stack_slots_take_copy(struct stack_slots *slots, struct stack_owner owner,
                           const struct copy_record *record)
{
    struct cpu_stack *cpu = lane_of(slots, &record->head);
    cpu->run_count = record->page_count ? cpu->run_count : 0;
    struct user_regs_struct saved;
    _Static_assert(sizeof saved <= sizeof record->registers, "raise SAVED_REGISTER_COUNT");
    memcpy(&saved, record->registers, sizeof saved);
    uint64_t registers[MAX_REGISTERS];
    struct stack_dump dump = {.stack = SLICE(""), .fetch = fetch_copied_word, .context = cpu};
    dump_take_registers(&dump, &saved, registers);

    /* More copies for the same rule were on their way when it was given. */
    bool gives_rules =
        record->lacks_rule && table_find(&slots->given, KEY_OF(record->missing)) == TABLE_MISSING;
    if (owner.runtimes)
        cpu->last_sent = walk_copied_stack(&slots->runtimes, owner, &dump, record);
    if (owner.runtimes && !gives_rules)
        return;

    path_id path = unwinder_start(slots->unwinder);
    enum cut_cause cause = unwinder_unwind(slots->unwinder, &path, owner.space, &dump);
    if (!owner.runtimes)
        cpu->last_sent = (struct slot_stack){unwinder_stack(slots->unwinder, path, cause), 0};
    if (!gives_rules)
        return;
    if (slots->given.count + MAX_UNWOUND_FRAMES >= MAX_KERNEL_RULES)
        start_rules_again(slots);
    give_missing_rule(slots, owner.space, record);
    give_rules_of_path(slots, path);
}

static struct slot_stack stack_in_slot(const struct stack_slots *slots, const struct cpu_stack *cpu,
                                       uint64_t slot)
{
    return slot < STACK_LEARNED      ? slots->stacks[slot]
           : slot == STACK_JUST_SENT ? cpu->last_sent
                                     : slots->runtimes.by_learned_id[slot - STACK_LEARNED];
}

void stack_slots_take_python(struct stack_slots *slots, const struct python_stack_record *record,
                             struct slice entries)
{
    struct cpu_stack *cpu = lane_of(slots, &record->head);
    cpu->last_sent.stack =
        add_python_entries(&slots->runtimes, stack_in_slot(slots, cpu, record->native), entries);
}

stack_id stack_of_call(struct stack_slots *slots, const struct call_record *record)
{
    if (record->stack == STACK_UNKNOWN)
        return table_intern(&slots->unwinder->raw->stacks, KEY_OF((frame_id){TRUNCATED_FRAME}));
    size_t lane = record->head.kind == RECORD_FAULT ? LANE_OF_FAULTS : LANE_OF_CALLS;
    return stack_in_slot(slots, &slots->cpus[(size_t)record->head.cpu * LANE_COUNT + lane],
                         record->stack)
        .stack;
}
