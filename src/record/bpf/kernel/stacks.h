/* Gives a call its stack: a remembered one, else one that is walked, else a copy for the reader. */
#ifndef RECORD_BPF_KERNEL_STACKS_H
#define RECORD_BPF_KERNEL_STACKS_H

#include "record/bpf/kernel/cgo.h"
#include "record/bpf/kernel/learned.h"
#include "record/bpf/kernel/python.h"

enum {
    MAX_COPIED_PAGES = 64, /* From each place where a copy starts. */
    MAX_TRIED_PAGES = 512, /* Those of a large array that was never touched cannot be read. */
    RED_ZONE_SIZE = 128,
};

struct stack_copy {
    uint64_t next;
    uint64_t end;
    uint32_t pages_left;
    uint32_t has_failed;
    struct memory_area area;
    struct goroutine_search goroutine;
    struct copy_record record;
};

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, LANE_COUNT);
    __type(key, uint32_t);
    __type(value, struct stack_copy);
} copies SEC(".maps");

/* Returns whether to go on. */
GLOBAL int copy_next_page(struct stack_copy *copy)
{
    const struct control *control = the_control();
    if (!control || !copy || copy->next >= copy->end || !copy->pages_left)
        return false;
    uint64_t start = copy->next;
    uint64_t size = STACK_PAGE_SIZE - opaque(start) % STACK_PAGE_SIZE;
    copy->next += size;
    if (bpf_probe_read_user(&(char){0}, 1, as_pointer(start)))
        return true;
    struct page_record *page =
        make_room(control) != NO_ROOM ? bpf_ringbuf_reserve(&ring, sizeof *page, 0) : NULL;
    if (!page)
        return copy->has_failed = true, false;
    page->head = head_of(RECORD_STACK_PAGE, copy->record.head.tid);
    page->head.flags = copy->record.head.flags;
    page->address = start;
    page->size =
        bpf_probe_read_user(page->bytes, (uint32_t)size, as_pointer(start)) ? 0 : (uint32_t)size;
    page->is_first = copy->record.page_count++ == 0;
    bpf_ringbuf_submit(page, BPF_RB_NO_WAKEUP);
    copy->pages_left--;
    return true;
}

static long next_page(uint32_t round, struct stack_copy *const *copy)
{
    (void)round;
    return !copy_next_page(*copy);
}

/* Up to `limit`, or the end of the memory area. */
static __always_inline void copy_stack_from(struct stack_copy *copy, uint64_t start, uint64_t limit)
{
    if (copy->has_failed)
        return;
    find_area(start, &copy->area);
    copy->next = start;
    copy->end = copy->area.end && copy->area.end < limit ? copy->area.end : limit;
    copy->pages_left = MAX_COPIED_PAGES;
    bpf_loop(MAX_TRIED_PAGES, next_page, &copy, 0);
}

/* The callers may also be on the stack that a signal or Go left, or wherever the walk has come to.
 */
GLOBAL int send_copy(const struct thread_state *thread, const struct kernel_walk *walk,
                     uint64_t space)
{
    struct stack_copy *copy = walk ? element(&copies, walk->lane) : NULL;
    if (!thread || !walk || !copy)
        return false;
    struct copy_record *record = &copy->record;
    copy->has_failed = false;
    record->head = head_of(RECORD_STACK_COPY, thread->tid);
    record->head.flags = (uint8_t)walk->lane;
    record->page_count = 0;
    record->space = space;
    record->lacks_rule = walk->outcome == WALK_LACKS_RULE;
    record->missing = walk->position;
    record->missing_address = walk->address;
    record->is_exact_address = walk->is_first;
    bpf_probe_read_kernel(record->registers, USER_REGISTER_COUNT * WORD_SIZE, user_registers());

    uint64_t start = walk->leaf.sp;
    uint64_t reached = walk->bases[BASE_SP];
    bool is_in_handler = start - thread->signal_stack < thread->signal_stack_size;
    copy_stack_from(copy, start,
                    is_in_handler ? thread->signal_stack + thread->signal_stack_size : UINT64_MAX);
    copy->goroutine.next = start;
    copy->goroutine.end = copy->next;
    bool has_reached = reached - start < copy->next - start;
    if (is_in_handler) {
        start = thread->interrupted_sp - RED_ZONE_SIZE;
        copy_stack_from(copy, start, UINT64_MAX);
        has_reached |= reached - start < copy->next - start;
    }
    if (!has_reached)
        copy_stack_from(copy, reached, UINT64_MAX);
    if (find_goroutine(&copy->goroutine))
        copy_stack_from(copy, copy->goroutine.sp, copy->goroutine.top);
    return !copy->has_failed && send_now(record, sizeof *record);
}

/* Returns the slot, STACK_JUST_SENT or STACK_NOT_SENT. */
static __always_inline int send_new_stack(const struct thread_state *thread,
                                          struct kernel_walk *walk, struct remembered_stack *stack,
                                          uint64_t space, uint32_t slot)
{
    walk_stack(walk, stack, space);
    if (walk->outcome >= WALK_LACKS_RULE)
        return send_copy(thread, walk, 0) ? STACK_JUST_SENT : STACK_NOT_SENT;
    if (walk->outcome == WALK_CANNOT_READ || stack->count > MAX_WORD_GROUPS)
        slot = STACK_JUST_SENT;
    walk->record =
        (struct stack_record){head_of(RECORD_STACK, thread->tid), slot,
                              walk->outcome == WALK_AT_ROOT, walk->outcome == WALK_CANNOT_READ};
    walk->record.head.flags = (uint8_t)walk->lane;
    uint64_t depth = opaque(walk->depth);
    return depth <= MAX_UNWOUND_FRAMES &&
                   send(&walk->record, sizeof walk->record + depth * sizeof *walk->frames)
               ? (int)slot
               : STACK_NOT_SENT;
}

/* As send_new_stack. The slot holds only until the lane's next use on this processor. */
GLOBAL int identify_stack(struct thread_state *thread, uint64_t space, uint32_t lane)
{
    const struct control *control = the_control();
    uint32_t cpu = bpf_get_smp_processor_id();
    struct kernel_walk *walk = element(&walks, cpu * LANE_COUNT + lane);
    if (!thread || !control || !walk)
        return STACK_NOT_SENT;
    const struct leaf_registers *leaf = &thread->leaf;
    uint64_t hash = hash_of_leaf(space, leaf);
    uint32_t tag = (uint32_t)(hash >> 32);
    uint32_t number = cpu * (control->sets_per_cpu + FAULT_SETS) +
                      (lane == LANE_OF_FAULTS ? control->sets_per_cpu + (uint32_t)hash % FAULT_SETS
                                              : (uint32_t)hash & (control->sets_per_cpu - 1));
    struct stack_set *set = element(&stack_sets, number);
    if (!set)
        return STACK_NOT_SENT;

    uint8_t *hint = &set->hints[opaque(thread->last_stack) % HINTS_IN_SET];
    walk->window.size = 0;
    uint64_t way = find_in_set(set, *hint, &walk->window, leaf, space, tag);
    if (way == STACKS_IN_SET) {
        way = opaque(set->oldest) % STACKS_IN_SET;
        set->tags[way] = 0;
        walk->leaf = *leaf;
        walk->lane = lane;
        int slot = send_new_stack(thread, walk, &set->stacks[way], space,
                                  number * STACKS_IN_SET + (uint32_t)way);
        if (slot == STACK_NOT_SENT || slot == STACK_JUST_SENT)
            return slot;
        set->tags[way] = tag;
        set->oldest++;
    }
    *hint = (uint8_t)way;
    thread->last_stack = tag + (uint32_t)way;
    return (int)(number * STACKS_IN_SET + way);
}

/* As identify_stack, for a process whose plan needs the reader. */
GLOBAL int identify_managed_stack(const struct thread_state *thread, struct process_mark *mark,
                                  uint64_t epoch_address, uint32_t lane)
{
    struct kernel_walk *walk = element(&walks, bpf_get_smp_processor_id() * LANE_COUNT + lane);
    struct stack_copy *copy = element(&copies, lane);
    if (!thread || !mark || !walk || !copy)
        return STACK_NOT_SENT;
    walk->leaf = thread->leaf;
    walk->lane = lane;
    uint32_t id = find_learned_stack(walk, mark->space);
    if (id)
        return (int)(STACK_LEARNED + id);

    walk->outcome = WALK_NEEDS_READER;
    walk->bases[BASE_SP] = walk->leaf.sp;
    copy->record.image = mark->image;
    copy->record.time = bpf_ktime_get_ns();
    copy->record.has_epoch =
        bpf_probe_read_user(&copy->record.epoch, WORD_SIZE, as_pointer(epoch_address)) == 0;
    if (!send_copy(thread, walk, mark->space))
        return STACK_NOT_SENT;
    mark->awaited_position = bpf_ringbuf_query(&ring, BPF_RB_PROD_POS);
    return STACK_JUST_SENT;
}

/* The reader needs the process's memory for the copies that are still in the ring. */
static __always_inline void let_last_stacks_be_walked(const struct process_mark *mark)
{
    const struct runtime_plan *plan = mark ? plan_of(mark) : NULL;
    if (plan && plan->needs_reader)
        wait_for_reader(mark, LONG_WAIT_PAUSES);
}

/* As identify_stack, or STACK_UNKNOWN. Needs the thread's `leaf`. */
static __always_inline int stack_in_lane(struct thread_state *thread, struct process_mark *mark,
                                         enum lane lane)
{
    if (mark->is_astray)
        return STACK_UNKNOWN;
    const struct runtime_plan *plan = plan_of(mark);
    int stack = plan && plan->needs_reader
                    ? identify_managed_stack(thread, mark, plan->epoch_address, lane)
                    : identify_stack(thread, mark->space, lane);
    if (!plan || !plan->python.layout.minor || stack == STACK_NOT_SENT)
        return stack;
    thread->image = mark->image;
    return add_python_frames(thread, plan, lane, (uint32_t)stack);
}

#endif
