#include "input/perfdata/mmap_record.h"

#include <sys/mman.h>

enum {
    IDENTITY_SIZE = 24
};

/* `field` is empty in the older kind of record. */
static struct file_identity identity_of(struct slice field, uint16_t misc)
{
    struct byte_cursor in = bytes_of(field);
    struct file_identity identity = {0};
    if (field.size && misc & MISC_MMAP_BUILD_ID) {
        size_t size = (uint8_t)bytes_u32(&in);
        identity.build_id = build_id_of(slice_first(bytes_take(&in, MAX_BUILD_ID_SIZE), size));
    } else if (field.size) {
        identity.major = bytes_u32(&in);
        identity.minor = bytes_u32(&in);
        identity.inode = bytes_u64(&in);
        identity.generation = bytes_u64(&in);
    }
    return identity;
}

/* Not saturating_add, whose limit is below the kernel's addresses. */
static uint64_t end_of(uint64_t start, uint64_t size)
{
    uint64_t end;
    return __builtin_add_overflow(start, size, &end) ? UINT64_MAX : end;
}

bool take_mmap_record(struct machine *machine, const struct record *record)
{
    struct byte_cursor in = bytes_of(record->body);
    int32_t pid = (int32_t)bytes_u32(&in);
    int32_t tid = (int32_t)bytes_u32(&in);
    struct mapping mapping = {.start = bytes_u64(&in)};
    mapping.end = end_of(mapping.start, bytes_u64(&in));
    mapping.offset = bytes_u64(&in);

    struct slice identity_field = SLICE("");
    bool is_code = !(record->misc & PERF_RECORD_MISC_MMAP_DATA);
    bool is_shared_writable = false, is_segment = false;
    if (record->type == PERF_RECORD_MMAP2) {
        identity_field = bytes_take(&in, IDENTITY_SIZE);
        uint32_t protection = bytes_u32(&in);
        is_code = protection & PROT_EXEC;
        bool is_shared = bytes_u32(&in) & MAP_SHARED;
        is_shared_writable = is_shared && protection & PROT_WRITE;
        /* A JIT shares its code with a view that it writes to, or maps a file from its start. */
        is_segment = !is_shared && mapping.offset;
    }
    struct slice name = bytes_string(&in);
    if (in.overrun)
        return false;

    int mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    bool is_user = mode == PERF_RECORD_MISC_USER || mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN;
    if (mode == PERF_RECORD_MISC_KERNEL) {
        struct file_identity identity = identity_of(identity_field, record->misc);
        machine_map_kernel(machine, mapping, name, &identity);
    } else if (is_user && is_code) {
        struct file_identity identity = identity_of(identity_field, record->misc);
        (is_segment ? machine_map_segment : machine_map_code)(
            machine, (struct thread_ids){pid, tid}, mapping, name, &identity);
    } else if (is_user && machine->data_watcher.note) {
        machine->data_watcher.note(machine->data_watcher.context,
                                   (struct data_mapping){pid, mapping.start,
                                                         mapping.end - mapping.start,
                                                         mapping.offset, name, is_shared_writable});
    } else if (is_user) {
        machine_map_data(machine, pid, mapping);
    }
    return true;
}

bool take_ksymbol_record(struct machine *machine, const struct record *record)
{
    struct byte_cursor in = bytes_of(record->body);
    struct mapping mapping = {.start = bytes_u64(&in)};
    mapping.end = end_of(mapping.start, bytes_u32(&in));
    bytes_u16(&in); /* The kind of code. */
    bool is_gone = bytes_u16(&in) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
    struct slice name = bytes_string(&in);
    if (in.overrun)
        return false;
    if (is_gone)
        machine_unmap_ksymbol(machine, mapping);
    else
        machine_map_ksymbol(machine, mapping, name);
    return true;
}
