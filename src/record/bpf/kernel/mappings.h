/* Reports the code that a process maps, which the reader needs to name and unwind its stacks. */
#ifndef RECORD_BPF_KERNEL_MAPPINGS_H
#define RECORD_BPF_KERNEL_MAPPINGS_H

#include "record/bpf/kernel/names.h"

enum {
    VM_EXEC = 4,
    MAX_AREA_STEPS = 1 << 14, /* Over an area, or a page of a hole. */
    RECENT_BINARIES = 4096,
    SHORT_WAIT_PAUSES = 12,
    LONG_WAIT_PAUSES = 200,
};

ARRAY(uint64_t, RECENT_BINARIES, 0) recent_binaries SEC(".maps");

static __always_inline uint64_t hash_of_binary(uint64_t inode, const struct mapping_record *record)
{
    uint64_t hash = mix(mix(mix(mix(0, inode), record->device), record->generation), record->size);
    return mix(mix(mix(hash, (uint64_t)record->seconds), (uint64_t)record->nanoseconds),
               record->offset);
}

/* A wrong answer only costs or saves a pause. */
static __always_inline bool is_new_binary(uint64_t hash)
{
    uint64_t *recent = element(&recent_binaries, (uint32_t)(hash >> 32) % RECENT_BINARIES);
    if (!recent || *recent == hash)
        return false;
    *recent = hash;
    return true;
}

/* The reader has given the plan for this binary with its addresses counted from the mapping. */
GLOBAL int adopt_plan(uint64_t binary, uint64_t start, uint64_t image)
{
    const struct runtime_plan *known = bpf_map_lookup_elem(&plans, &binary);
    if (!known)
        return 0;
    struct runtime_plan plan = *known;
    plan.python.runtime += start;
    plan.python.code_type += start;
    bpf_map_update_elem(&plans, &image, &plan, BPF_NOEXIST);
    return 0;
}

static long pause_again(uint32_t round, const uint64_t *position)
{
    (void)round;
    return await_reader(*position) != 0;
}

static __always_inline void wait_for_reader(const struct process_mark *mark, uint32_t pauses)
{
    bpf_loop(pauses, pause_again, &(uint64_t){mark->awaited_position}, 0);
}

/* Binaries and Java's methods can be gone with their process. So that is slowed until they are
 * read. */
static __always_inline void let_reader_catch_up(struct process_mark *mark)
{
    if (!mark->awaited_position)
        return;
    if (mark->awaits_fresh_binary)
        wait_for_reader(mark, LONG_WAIT_PAUSES);
    if (await_reader(mark->awaited_position))
        mark->awaited_position = mark->awaits_fresh_binary = 0;
}

/* It lies in the thread's state, since the kernel gives all of a program's frames 512 bytes. */
static __always_inline struct code_report *begin_report(struct thread_state *thread,
                                                        const struct process_mark *mark,
                                                        enum drafter drafter, bool has_failed)
{
    thread->report = (struct code_report){.record.head = head_of(RECORD_MAPPING, thread->tid),
                                          .record.image = mark->image,
                                          .drafter = drafter,
                                          .has_failed = has_failed};
    return &thread->report;
}

static __always_inline void read_version(const struct inode *inode, struct mapping_record *record)
{
    const struct inode___6_6 *newer = (const void *)inode;
    const struct inode___6_1 *older = (const void *)inode;
    record->size = (uint64_t)READ(inode, i_size);
    if (bpf_core_field_exists(inode->i_mtime_sec)) {
        record->seconds = READ(inode, i_mtime_sec);
        record->nanoseconds = READ(inode, i_mtime_nsec);
    } else if (bpf_core_field_exists(newer->__i_mtime)) {
        record->seconds = READ(newer, __i_mtime.tv_sec);
        record->nanoseconds = READ(newer, __i_mtime.tv_nsec);
    } else {
        record->seconds = READ(older, i_mtime.tv_sec);
        record->nanoseconds = READ(older, i_mtime.tv_nsec);
    }
}

GLOBAL int send_mapping(struct code_report *report)
{
    if (!report)
        return 0;
    if (report->file) {
        struct place place = visible_place(as_pointer(report->file));
        const struct inode *inode = READ(place.dentry, d_inode);
        struct name_source source = {
            {0, READ(inode, i_ino)}, (uint64_t)place.mount, .dentry = (uint64_t)place.dentry};
        report->record.device = READ(inode, i_sb, s_dev);
        report->record.generation = READ(inode, i_generation);
        read_version(inode, &report->record);
        report->record.binary = hash_of_binary(source.opening.inode, &report->record);
        const struct control *control = the_control();
        bool is_new = is_new_binary(report->record.binary);
        report->has_new_binary |= is_new;
        report->has_fresh_binary |=
            is_new && control && report->record.seconds >= control->fresh_since;
        adopt_plan(report->record.binary, report->record.start, report->record.image);
        report->has_failed |=
            !send_name(report->record.head.tid, SLOT_OF_CODE, &source, report->drafter);
    }
    report->has_failed |= report->has_failed || !send_now(&report->record, sizeof report->record);
    report->has_sent = true;
    return 0;
}

static __always_inline bool is_vdso(const struct task_struct *task,
                                    const struct vm_area_struct *area)
{
    return area->vm_start == (uint64_t)task->mm->context.vdso;
}

static __always_inline uint64_t offset_of_area(const struct vm_area_struct *area)
{
    const struct control *control = the_control();
    return control ? area->vm_pgoff * control->page_size : 0;
}

static long describe_area(struct task_struct *task, struct vm_area_struct *area,
                          struct code_report *const *context)
{
    struct code_report *report = *context;
    report->file = (uint64_t)READ(area, vm_file);
    report->is_code = area->vm_flags & VM_EXEC;
    report->record.head.flags = report->file          ? MAPPING_OF_FILE
                                : is_vdso(task, area) ? MAPPING_VDSO
                                                      : MAPPING_ANONYMOUS;
    report->record.start = area->vm_start;
    report->record.end = area->vm_end;
    report->record.offset = offset_of_area(area);
    return 0;
}

/* Returns whether to go on. */
GLOBAL int report_next_area(struct code_report *report)
{
    if (!report || report->next >= report->end)
        return false;
    struct code_report *context = report;
    long status =
        bpf_find_vma(bpf_get_current_task_btf(), report->next, describe_area, &context, 0);
    if (status && status != -ENOENT)
        return false;
    report->next = status ? report->next + STACK_PAGE_SIZE : report->record.end;
    if (!status && report->is_code)
        send_mapping(report);
    return true;
}

static long report_area(uint32_t step, struct code_report *const *report)
{
    (void)step;
    return !report_next_area(*report);
}

/* Reports the areas of code in a range. What cannot be searched is left to the reader. */
static __always_inline void report_range(struct code_report *report, uint64_t start, uint64_t end)
{
    report->next = start;
    report->end = end;
    struct code_report *context = report;
    bpf_loop(MAX_AREA_STEPS, report_area, &context, 0);
    if (report->next >= end)
        return;
    report->file = 0;
    report->has_new_binary = true;
    report->record.head.flags = MAPPING_UNKNOWN;
    report->record.start = report->next;
    report->record.end = end;
    send_mapping(report);
}

static __always_inline void report_mmap(struct code_report *report, const struct file *file,
                                        uint64_t start, uint64_t size, uint64_t offset)
{
    report->file = (uint64_t)file;
    report->record.head.flags = file ? MAPPING_OF_FILE : MAPPING_ANONYMOUS;
    report->record.start = start;
    report->record.end = start + size;
    report->record.offset = offset;
    send_mapping(report);
}

/* The kernel has mapped the program, its loader and the vdso. */
static __always_inline void report_exec(struct code_report *report, const struct mm_struct *memory)
{
    uint64_t entry = leaf_of(user_registers()).ip;
    uint64_t vdso = (uint64_t)memory->context.vdso;
    report_range(report, memory->start_code, memory->end_code);
    report_range(report, entry, entry + 1);
    report_range(report, vdso, vdso + 1);
}

/* The new number comes after the records, so that no stack is read with the old mappings. */
static __always_inline void settle_report(const struct code_report *report,
                                          struct process_mark *mark)
{
    if (report->has_failed) {
        mark->is_astray = true;
        count_lost_side_band();
    }
    if (report->has_sent) {
        mark->mapped_position = bpf_ringbuf_query(&ring, BPF_RB_PROD_POS);
        renew_space(mark);
    }
    if (report->has_new_binary)
        mark->awaited_position = mark->mapped_position;
    /* The first wait is short, since the reader may have been woken onto this very processor. */
    mark->awaits_fresh_binary |= report->has_fresh_binary;
    if (report->has_fresh_binary)
        wait_for_reader(mark, SHORT_WAIT_PAUSES);
}

#endif
