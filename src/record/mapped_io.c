#include "record/mapped_io.h"

#include "process/path.h"

enum {
    /* SQLite's index of its log and the JVM's counters are smaller, and are no I/O to speak of. */
    SIZEABLE = 64 << 10
};

struct mapper {
    struct storage_use before;
    bool is_known;
    bool has_writable;
};

void mapped_io_init(struct mapped_io *mapped)
{
    *mapped = (struct mapped_io){0};
    table_init(&mapped->mappers, sizeof(struct mapper));
    table_init(&mapped->names, sizeof(bool));
}

void mapped_io_deinit(struct mapped_io *mapped)
{
    table_deinit(&mapped->mappers);
    table_deinit(&mapped->names);
}

/* These have mappings that are no code, too. Reading one to be sure would change the cache. */
static bool is_program(int32_t pid, struct slice name)
{
    struct slice base = slice_basename(name);
    return slice_ends(base, ".so") || slice_find(base, ".so.") || slice_ends(base, ".node") ||
           mode_of_path(name, pid) & S_IXUSR;
}

static bool is_data(struct mapped_io *mapped, struct data_mapping mapping)
{
    /* Memory under a name, and what the system's own libraries bring along, such as locales. */
    static const char *const others[] = {
        "//",       "/dev/", "/SYSV",       "/memfd:",       "/anon_", "/[",   "/lib/",
        "/usr/lib", "/etc/", "/usr/share/", "/usr/include/", "/proc/", "/sys/"};
    if (mapping.size < SIZEABLE || !slice_starts(mapping.name, "/") ||
        SLICE_ANY(slice_starts, mapping.name, others))
        return false;
    uint32_t known = mapped->names.count;
    uint32_t id = table_intern(&mapped->names, mapping.name);
    bool *answer = table_value(&mapped->names, id);
    if (id == known)
        *answer = !is_program(mapping.pid, table_key(&mapped->names, id));
    return *answer;
}

static void note_mapping(void *context, struct data_mapping mapping)
{
    struct mapped_io *mapped = context;
    if (mapped->was_done || !is_data(mapped, mapping))
        return;
    struct mapper *mapper = table_at(&mapped->mappers, KEY_OF(mapping.pid));
    if (!mapper->is_known)
        mapper->is_known = procfs_storage_use(mapping.pid, &mapper->before);
    mapper->has_writable |= mapping.is_shared_writable;
    mapped->has_writable |= mapping.is_shared_writable;
}

struct data_watcher mapped_io_watcher(struct mapped_io *mapped)
{
    return (struct data_watcher){note_mapping, mapped};
}

static bool shows_mapped_io(struct storage_use before, struct storage_use after, bool has_writable)
{
    return (after.major_faults > before.major_faults &&
            after.fetched_bytes >= before.fetched_bytes + SIZEABLE) ||
           (has_writable && after.dirtied_bytes >= before.dirtied_bytes + SIZEABLE);
}

void mapped_io_check(struct mapped_io *mapped, int32_t pid)
{
    const struct mapper *mapper = table_get(&mapped->mappers, KEY_OF(pid));
    struct storage_use now;
    if (mapper && mapper->is_known && !mapped->was_done && procfs_storage_use(pid, &now))
        mapped->was_done = shows_mapped_io(mapper->before, now, mapper->has_writable);
}

void mapped_io_check_all(struct mapped_io *mapped)
{
    for (uint32_t id = 0; id < mapped->mappers.count; id++)
        mapped_io_check(mapped,
                        *(const int32_t *)(const void *)table_key(&mapped->mappers, id).data);
}

void mapped_io_check_total(struct mapped_io *mapped, struct storage_use total)
{
    mapped->was_done |= mapped->mappers.count &&
                        shows_mapped_io((struct storage_use){0}, total, mapped->has_writable);
}

void mapped_io_fork(struct mapped_io *mapped, int32_t parent_pid, int32_t pid)
{
    const struct mapper *parent = table_get(&mapped->mappers, KEY_OF(parent_pid));
    if (!parent || pid == parent_pid)
        return;
    struct mapper child = {.is_known = parent->is_known, .has_writable = parent->has_writable};
    *(struct mapper *)table_at(&mapped->mappers, KEY_OF(pid)) = child;
}

void mapped_io_exec(struct mapped_io *mapped, int32_t pid)
{
    mapped_io_check(mapped, pid);
    struct mapper *mapper = table_get(&mapped->mappers, KEY_OF(pid));
    if (mapper)
        *mapper = (struct mapper){0};
}
