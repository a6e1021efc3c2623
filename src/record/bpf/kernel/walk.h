/*
 * Walks a stack by the reader's rules, as stack/unwind/rule.h does. A saved frame pointer is read
 * only if a rule uses it: most code keeps other data there, which would tell equal stacks apart.
 */
#ifndef RECORD_BPF_KERNEL_WALK_H
#define RECORD_BPF_KERNEL_WALK_H

#include "record/bpf/kernel/mappings.h"
#include "record/bpf/kernel/remembered.h"

enum {
    READ_AHEAD = 1024,
    FP_IS_KNOWN = 0,
    FP_IS_LEAFS = 1,
};

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, MAX_KERNEL_RULES);
    __type(key, struct code_position);
    __type(value, struct unwind_rule);
} rules SEC(".maps");

enum walk_outcome {
    WALK_GOES_ON,
    WALK_AT_ROOT,
    WALK_STUCK,
    WALK_CANNOT_READ, /* It might another time, so the stack is not remembered. */
    WALK_LACKS_RULE,
    WALK_NEEDS_READER, /* The rule is intricate, or the address space is locked. */
};

struct memory_area {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    struct code_id code;
    uint32_t outcome; /* Of a walk that comes here. */
};

struct kernel_walk {
    struct leaf_registers leaf;
    uint64_t address; /* These three are as in struct frame_state. */
    uint64_t bases[BASE_COUNT];
    uint32_t is_first;
    uint32_t outcome;
    uint64_t fp_source; /* FP_IS_KNOWN, FP_IS_LEAFS, or where it is stored. */
    uint64_t word;
    uint32_t lane;
    struct memory_area area;
    struct memory_area neighbours[2];
    struct code_position position;
    struct window window;
    struct learned_key next_run;
    uint32_t learned_stack;

    uint64_t depth;
    struct stack_record record;
    struct walked_frame frames[MAX_UNWOUND_FRAMES];
};

ARRAY(struct kernel_walk, 0, 0) walks SEC(".maps"); /* One for each lane of each processor. */

static __always_inline uint64_t change_time_of(const struct inode *inode)
{
    const uint64_t second = 1000000000;
    const struct inode___6_6 *newer = (const void *)inode;
    const struct inode___6_1 *older = (const void *)inode;
    if (bpf_core_field_exists(inode->i_ctime_sec))
        return (uint64_t)inode->i_ctime_sec * second + inode->i_ctime_nsec % (1U << 31);
    if (bpf_core_field_exists(newer->__i_ctime))
        return (uint64_t)newer->__i_ctime.tv_sec * second + (uint64_t)newer->__i_ctime.tv_nsec;
    return (uint64_t)older->i_ctime.tv_sec * second + (uint64_t)older->i_ctime.tv_nsec;
}

/* Anonymous code counts even while a compiler has made it writable instead. */
static long identify_area(struct task_struct *task, struct vm_area_struct *found,
                          struct memory_area *area)
{
    *area =
        (struct memory_area){found->vm_start, found->vm_end, offset_of_area(found),
                             .outcome = is_vdso(task, found) ? WALK_NEEDS_READER : WALK_GOES_ON};
    const struct file *file = found->vm_file;
    if (!file)
        return 0;
    const struct inode *inode = file->f_inode;
    area->code =
        (struct code_id){inode->i_ino,       change_time_of(inode), (uint64_t)inode->i_size,
                         inode->i_sb->s_dev, inode->i_generation,   0};
    area->outcome = found->vm_flags & VM_EXEC ? WALK_GOES_ON : WALK_STUCK;
    return 0;
}

/* Where there is none, or it cannot be known, the area is empty. */
GLOBAL int find_area(uint64_t address, struct memory_area *area)
{
    struct memory_area found = {0};
    long status = bpf_find_vma(bpf_get_current_task_btf(), address, identify_area, &found, 0);
    if (!area)
        return 0;
    *area = found;
    if (status)
        *area = (struct memory_area){.outcome = status == -ENOENT ? WALK_STUCK : WALK_NEEDS_READER};
    return 0;
}

/* Anonymous code between two areas of one file is that file's, moved there for huge pages. */
static __always_inline void identify_moved_code(struct kernel_walk *walk)
{
    struct memory_area *area = &walk->area;
    struct memory_area *before = &walk->neighbours[0];
    struct memory_area *after = &walk->neighbours[1];
    find_area(area->start - 1, before);
    if (!before->code.inode)
        return;
    find_area(area->end, after);
    if (before->code.inode != after->code.inode || before->code.device != after->code.device)
        return;
    area->code = before->code;
    area->code.moved_after = before->offset + (before->end - before->start);
    area->offset = 0;
}

/* Leaves it in `walk->word`. */
static __always_inline bool read_ahead(struct kernel_walk *walk, uint64_t address)
{
    uint64_t left_in_page = STACK_PAGE_SIZE - address % STACK_PAGE_SIZE;
    uint64_t size = left_in_page > READ_AHEAD  ? READ_AHEAD
                    : left_in_page < WORD_SIZE ? WORD_SIZE
                                               : left_in_page;
    if (!window_has(&walk->window, address, WORD_SIZE) &&
        !move_window(&walk->window, address, size))
        return false;
    walk->word = word_in(&walk->window, address);
    return true;
}

/* Likewise. */
GLOBAL int read_word(struct kernel_walk *walk, struct remembered_stack *stack, uint64_t address)
{
    if (!walk || !stack || !read_ahead(walk, address))
        return false;
    remember_word(stack, address, walk->word);
    return true;
}

static __always_inline bool is_same_fp(struct rule_value fp)
{
    return fp.base == BASE_FP && !fp.offset && !fp.is_stored;
}

static __always_inline bool load_fp(struct kernel_walk *walk, struct remembered_stack *stack)
{
    uint64_t source = walk->fp_source;
    walk->fp_source = FP_IS_KNOWN;
    stack->uses_fp |= source == FP_IS_LEAFS;
    if (source <= FP_IS_LEAFS)
        return true;
    bool ok = read_word(walk, stack, source);
    walk->bases[BASE_FP] = walk->word;
    return ok;
}

static __always_inline uint64_t base_plus_offset(const struct kernel_walk *walk,
                                                 struct rule_value value)
{
    return walk->bases[opaque(value.base) % BASE_COUNT] + (uint64_t)(int64_t)value.offset;
}

/* Leaves it in `walk->word`. */
static __always_inline bool find_value(struct kernel_walk *walk, struct remembered_stack *stack,
                                       struct rule_value value)
{
    walk->word = base_plus_offset(walk, value);
    return !value.is_stored || read_word(walk, stack, walk->word);
}

/* Returns an enum walk_outcome. */
GLOBAL int follow_rule(struct kernel_walk *walk, struct remembered_stack *stack,
                       const struct unwind_rule *rule)
{
    const struct control *control = the_control();
    if (!walk || !stack || !rule || !control || rule->kind == RULE_INTRICATE)
        return WALK_NEEDS_READER;
    if (rule->kind > RULE_CGO)
        return rule->kind == RULE_OUTERMOST ? WALK_AT_ROOT : WALK_STUCK;
    bool needs_fp = rule->sp.base == BASE_FP || rule->ip.base == BASE_FP ||
                    (rule->fp.base == BASE_FP && !is_same_fp(rule->fp));
    if (needs_fp && !load_fp(walk, stack))
        return WALK_CANNOT_READ;
    uint64_t own_sp = walk->bases[BASE_SP];
    uint64_t own_fp = walk->bases[BASE_FP];
    bool changes_stack = rule->kind == RULE_CGO;
    if (rule->kind >= RULE_GO && !own_fp)
        return WALK_AT_ROOT;
    if (rule->kind > RULE_SIGNAL && (own_fp % WORD_SIZE || (own_fp < own_sp && !changes_stack)))
        return WALK_STUCK;

    if (!find_value(walk, stack, rule->sp))
        return WALK_CANNOT_READ;
    uint64_t sp = walk->bases[BASE_CALLER_SP] = walk->word;
    if (!find_value(walk, stack, rule->ip))
        return WALK_CANNOT_READ;
    uint64_t ip = walk->word & control->code_address_mask;
    uint64_t ip_slot = rule->ip.is_stored ? base_plus_offset(walk, rule->ip) : 0;
    bool was_interrupted = rule->kind == RULE_SIGNAL;
    bool moves_up = walk->is_first ? sp >= own_sp : sp > own_sp && ip_slot >= own_sp;
    if (!ip || !(moves_up || changes_stack || (was_interrupted && sp < walk->leaf.sp)))
        return WALK_STUCK;

    if (!is_same_fp(rule->fp)) {
        walk->bases[BASE_FP] = base_plus_offset(walk, rule->fp);
        walk->fp_source = rule->fp.is_stored ? walk->bases[BASE_FP] : FP_IS_KNOWN;
    }
    walk->bases[BASE_SP] = sp;
    walk->bases[BASE_LINK] = ip;
    walk->address = ip - !was_interrupted;
    walk->is_first = was_interrupted;
    return WALK_GOES_ON;
}

/* Adds the frame that the walk stands in, and goes to its caller. */
GLOBAL int take_step(struct kernel_walk *walk, struct remembered_stack *stack)
{
    uint64_t depth = walk ? opaque(walk->depth) : MAX_UNWOUND_FRAMES;
    if (!walk || depth >= MAX_UNWOUND_FRAMES)
        return WALK_STUCK;
    walk->frames[depth] =
        (struct walked_frame){walk->address, walk->bases[BASE_SP] - walk->leaf.sp};
    walk->depth++;
    struct memory_area *area = &walk->area;
    if (walk->address - area->start >= area->end - area->start) {
        find_area(walk->address, area);
        if (area->outcome == WALK_GOES_ON && !area->code.inode)
            identify_moved_code(walk);
    }
    if (area->outcome != WALK_GOES_ON)
        return (int)area->outcome;
    struct code_position key = walk->position = (struct code_position){
        area->code, area->code.inode ? walk->address - area->start + area->offset : 0};
    const struct unwind_rule *rule = bpf_map_lookup_elem(&rules, &key);
    return rule ? follow_rule(walk, stack, rule) : WALK_LACKS_RULE;
}

struct walk_under_way {
    struct kernel_walk *walk;
    struct remembered_stack *stack;
};

static long next_step(uint32_t depth, const struct walk_under_way *under_way)
{
    (void)depth;
    under_way->walk->outcome = (uint32_t)take_step(under_way->walk, under_way->stack);
    return under_way->walk->outcome != WALK_GOES_ON;
}

/* Walks from `walk->leaf`, and writes into `stack` all that the result depends on. */
static __always_inline void walk_stack(struct kernel_walk *walk, struct remembered_stack *stack,
                                       uint64_t space)
{
    stack->space = space;
    stack->leaf = walk->leaf;
    stack->uses_fp = stack->count = 0;
    stack->last_reader = 0;
    walk->address = walk->leaf.ip;
    walk->bases[BASE_SP] = walk->leaf.sp;
    walk->bases[BASE_FP] = walk->leaf.fp;
    walk->bases[BASE_LINK] = walk->leaf.link;
    walk->is_first = true;
    walk->fp_source = FP_IS_LEAFS;
    walk->area.start = walk->area.end = walk->depth = 0;
    bpf_loop(MAX_UNWOUND_FRAMES + 1, next_step, &(struct walk_under_way){walk, stack}, 0);
}

#endif
