/* Takes the stacks that the kernel has walked or copied, and gives it the rules that it lacked. */
#ifndef RECORD_BPF_STACK_SLOTS_H
#define RECORD_BPF_STACK_SLOTS_H

#include "record/bpf/program.h"
#include "stack/unwind/call_tree.h"

struct stack_slots {
    struct call_tree *tree; /* Its stacks are raw. */
    int rules_fd;
    stack_id *stacks;       /* By slot. */
    struct cpu_stack *cpus; /* One for each lane. */
    size_t cpu_count;
    struct table code_ids; /* The number of a binary -> struct code_id */
    struct table given;    /* struct code_position, for each rule that the kernel has. */
};

void stack_slots_init(struct stack_slots *slots, const struct program *program,
                      struct call_tree *tree);
void stack_slots_deinit(struct stack_slots *slots);

/* `space` is that of the record's process. */
void stack_slots_take_walk(struct stack_slots *slots, const struct address_space *space,
                           const struct stack_record *record, struct slice addresses);
void stack_slots_take_page(struct stack_slots *slots, const struct page_record *record);
void stack_slots_take_copy(struct stack_slots *slots, const struct address_space *space,
                           const struct copy_record *record);

stack_id stack_of_call(struct stack_slots *slots, const struct call_record *record);

#endif
