/* Takes the stacks that the kernel has walked or copied, and gives it the rules that it lacked. */
#ifndef RECORD_BPF_STACK_SLOTS_H
#define RECORD_BPF_STACK_SLOTS_H

#include "record/bpf/program.h"
#include "record/bpf/runtime_stacks.h"

struct stack_slots {
    struct unwinder *unwinder; /* Its stacks are raw. */
    int rules_fd;
    struct slot_stack *stacks; /* By slot. */
    struct cpu_stack *cpus;    /* One for each lane. */
    size_t cpu_count;
    struct table code_ids; /* The number of a binary -> struct code_id */
    struct table given;    /* struct code_position, for each rule that the kernel has. */
    struct runtime_stacks runtimes;
};

void stack_slots_init(struct stack_slots *slots, const struct program *program,
                      struct runtimes *runtimes);
void stack_slots_deinit(struct stack_slots *slots);

void stack_slots_take_walk(struct stack_slots *slots, struct stack_owner owner,
                           const struct stack_record *record, struct slice frames);
void stack_slots_take_page(struct stack_slots *slots, const struct page_record *record);
void stack_slots_take_copy(struct stack_slots *slots, struct stack_owner owner,
                           const struct copy_record *record);
void stack_slots_take_python(struct stack_slots *slots, const struct python_stack_record *record,
                             struct slice entries);

stack_id stack_of_call(struct stack_slots *slots, const struct call_record *record);

#endif
