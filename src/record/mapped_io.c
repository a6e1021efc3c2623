#include "record/mapped_io.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "process/path.h"
#include "record/residency.h"
#include "util/number.h"

enum {
    /* SQLite's index of its log and the JVM's counters are smaller, and are no I/O to speak of. */
    SIZEABLE = 64 << 10,
    LARGE_FILE_SIZE = 1 << 20, /* Even small windows into one count. */
    MAX_RANGES = 1024,
    MANY_FAULTS = 256, /* More than cold programs take, so the cache has let go of the data. */
};

struct data_file {
    bool is_data;
    bool is_large;
};

struct address_range {
    uint64_t start, end;
};

struct mapper {
    struct storage_use before;
    bool is_known;
    bool has_writable;
    bool has_cold;   /* A mapping that was not all in the cache. */
    bool has_unsure; /* One of which that is not known. */
    struct address_range *ranges;
    size_t range_count, range_capacity;
};

void mapped_io_init(struct mapped_io *mapped)
{
    *mapped = (struct mapped_io){0};
    table_init(&mapped->mappers, sizeof(struct mapper));
    table_init(&mapped->names, sizeof(struct data_file));
}

void mapped_io_deinit(struct mapped_io *mapped)
{
    for (uint32_t id = 0; id < mapped->mappers.count; id++)
        free(((struct mapper *)table_value(&mapped->mappers, id))->ranges);
    table_deinit(&mapped->mappers);
    table_deinit(&mapped->names);
}

/* Programs have mappings that are no code, too. Reading one to be sure would change the cache. */
static struct data_file examine(int32_t pid, struct slice name)
{
    struct slice base = slice_basename(name);
    if (slice_ends(base, ".so") || slice_find(base, ".so.") || slice_ends(base, ".node"))
        return (struct data_file){0};
    struct stat status = status_of_path(name, pid);
    return (struct data_file){!(status.st_mode & S_IXUSR), status.st_size >= LARGE_FILE_SIZE};
}

static bool is_data(struct mapped_io *mapped, struct data_mapping mapping)
{
    /* Memory under a name, and what the system's own libraries bring along, such as locales. */
    static const char *const others[] = {
        "//",       "/dev/", "/SYSV",  "/memfd:", "/anon_",      "/[",           "/lib/",
        "/usr/lib", "/etc/", "/proc/", "/sys/",   "/usr/share/", "/usr/include/"};
    if (!slice_starts(mapping.name, "/") || SLICE_ANY(slice_starts, mapping.name, others))
        return false;
    uint32_t known = mapped->names.count;
    uint32_t id = table_intern(&mapped->names, mapping.name);
    struct data_file *file = table_value(&mapped->names, id);
    if (id == known)
        *file = examine(mapping.pid, table_key(&mapped->names, id));
    return (file->is_data || mapping.is_shared_writable) &&
           (file->is_large || mapping.size >= SIZEABLE);
}

/* Nothing tells of an unmapping, but another mapping in its place. */
static void drop_ranges(struct mapper *mapper, struct address_range covered)
{
    for (size_t i = mapper->range_count; i--;)
        if (mapper->ranges[i].start < covered.end && covered.start < mapper->ranges[i].end)
            mapper->ranges[i] = mapper->ranges[--mapper->range_count];
}

static void add_range(struct mapper *mapper, struct address_range range)
{
    mapper->has_unsure |= mapper->range_count == MAX_RANGES;
    if (mapper->has_unsure)
        return;
    RESERVE(mapper->ranges, mapper->range_capacity, mapper->range_count + 1);
    mapper->ranges[mapper->range_count++] = range;
}

static void look_at_cache(struct mapper *mapper, struct data_mapping mapping)
{
    struct buffer path = reachable_path(mapping.name, mapping.pid);
    enum residency residency = residency_of(buffer_string(&path), mapping.offset, mapping.size);
    buffer_deinit(&path);
    mapper->has_cold = residency == RESIDENCY_PARTIAL;
    mapper->has_unsure |= residency == RESIDENCY_UNKNOWN;
}

static void note_mapping(void *context, struct data_mapping mapping)
{
    struct mapped_io *mapped = context;
    struct address_range range = {mapping.start, mapping.start + mapping.size};
    struct mapper *mapper = table_get(&mapped->mappers, KEY_OF(mapping.pid));
    if (mapper)
        drop_ranges(mapper, range);
    if (mapped->was_done || !is_data(mapped, mapping))
        return;
    mapper = table_at(&mapped->mappers, KEY_OF(mapping.pid));
    if (!mapper->is_known)
        mapper->is_known = procfs_storage_use(mapping.pid, &mapper->before);
    mapper->has_writable |= mapping.is_shared_writable;
    mapped->has_writable |= mapping.is_shared_writable;
    if (mapped->is_told_of_faults)
        add_range(mapper, range);
    else if (!mapper->has_cold)
        look_at_cache(mapper, mapping);
}

static void note_major_fault(void *context, int32_t pid, uint64_t address)
{
    struct mapped_io *mapped = context;
    const struct mapper *mapper = table_get(&mapped->mappers, KEY_OF(pid));
    for (size_t i = 0; mapper && i < mapper->range_count; i++)
        mapped->was_done |= mapper->ranges[i].start <= address && address < mapper->ranges[i].end;
    mapped->was_done |= mapper && mapper->has_unsure;
}

struct data_watcher mapped_io_watcher(struct mapped_io *mapped, bool is_told_of_faults)
{
    mapped->is_told_of_faults = is_told_of_faults;
    return (struct data_watcher){note_mapping, note_major_fault, mapped};
}

void mapped_io_check(struct mapped_io *mapped, int32_t pid)
{
    const struct mapper *mapper = table_get(&mapped->mappers, KEY_OF(pid));
    struct storage_use now;
    if (!mapper || !mapper->is_known || mapped->was_done || !procfs_storage_use(pid, &now))
        return;
    uint64_t faults = saturating_subtract(now.major_faults, mapper->before.major_faults);
    bool may_have_read = mapper->has_cold || (mapper->has_unsure && faults) ||
                         (!mapped->is_told_of_faults && faults >= MANY_FAULTS);
    mapped->was_done =
        (may_have_read && now.fetched_bytes >= mapper->before.fetched_bytes + SIZEABLE) ||
        (mapper->has_writable && now.dirtied_bytes >= mapper->before.dirtied_bytes + SIZEABLE);
}

void mapped_io_check_all(struct mapped_io *mapped)
{
    for (uint32_t id = 0; id < mapped->mappers.count; id++)
        mapped_io_check(mapped,
                        *(const int32_t *)(const void *)table_key(&mapped->mappers, id).data);
}

void mapped_io_check_total(struct mapped_io *mapped, uint64_t dirtied_bytes)
{
    mapped->was_done |= mapped->has_writable && dirtied_bytes >= SIZEABLE;
}

static void forget_mapper(struct mapped_io *mapped, int32_t pid)
{
    struct mapper *mapper = table_get(&mapped->mappers, KEY_OF(pid));
    if (!mapper)
        return;
    free(mapper->ranges);
    *mapper = (struct mapper){0};
}

void mapped_io_fork(struct mapped_io *mapped, int32_t parent_pid, int32_t pid)
{
    if (pid == parent_pid)
        return;
    forget_mapper(mapped, pid);
    const struct mapper *parent = table_get(&mapped->mappers, KEY_OF(parent_pid));
    if (!parent)
        return;
    struct mapper child = *parent;
    child.before = (struct storage_use){0};
    child.ranges = NULL;
    child.range_capacity = 0;
    RESERVE(child.ranges, child.range_capacity, child.range_count);
    for (size_t i = 0; i < child.range_count; i++)
        child.ranges[i] = parent->ranges[i];
    *(struct mapper *)table_at(&mapped->mappers, KEY_OF(pid)) = child;
}

void mapped_io_exec(struct mapped_io *mapped, int32_t pid)
{
    mapped_io_check(mapped, pid);
    forget_mapper(mapped, pid);
}
