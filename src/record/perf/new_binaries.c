#include "record/perf/new_binaries.h"

#include "record/held_files.h"
#include "util/byte_cursor.h"
#include "util/hash.h"

/* The start of a PERF_RECORD_MMAP2. */
struct mapping_start {
    struct perf_event_header header;
    uint64_t thread_and_range[4];
    char identity[24];
    uint32_t protection_and_flags[2];
    char path[256];
};

/* The reader may be done with these bytes, and the kernel writing over them: that costs a pause. */
static void copy_out(const struct ring *ring, uint64_t position, char *out, size_t size)
{
    for (size_t i = 0; i < size; i++)
        out[i] = ring->records.data[(position + i) & (ring->records.size - 1)];
}

static bool is_new_binary(struct new_binaries *found, const struct mapping_start *record)
{
    struct slice path = before_nul(KEY_OF(record->path));
    if (!slice_starts(path, "/") || slice_starts(path, "//") || is_system_binary(path))
        return false;
    /* Nothing else shows that a file has been written over. A compiler's memfd has none either. */
    if (!(record->header.misc & MISC_MMAP_BUILD_ID) && !is_memfd(path))
        return true;
    uint64_t hash = hash_bytes(KEY_OF(record->identity)) ^ hash_bytes(path);
    uint64_t *recent = &found->recent[hash % RECENT_BUILDS];
    bool is_new = *recent != hash;
    *recent = hash;
    return is_new;
}

void find_new_binaries(struct new_binaries *found, const struct ring *tasks)
{
    uint64_t tail = ring_tail(tasks);
    uint64_t head = ring_head(tasks);
    for (uint64_t at = found->position > tail ? found->position : tail; at < head;) {
        struct mapping_start record = {0};
        copy_out(tasks, at, (char *)&record, sizeof record.header);
        size_t size = record.header.size;
        if (size < sizeof record.header || size > head - at)
            break;
        if (record.header.type == PERF_RECORD_MMAP2) {
            copy_out(tasks, at, (char *)&record, size < sizeof record ? size : sizeof record);
            found->end_of_last = is_new_binary(found, &record) ? at + size : found->end_of_last;
        }
        at += size;
    }
    found->position = head;
}
