#include "runtime/node/perf_maps.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "stack/binary/symbol_list.h"
#include "util/file.h"

enum {
    LARGEST_MAP = 1 << 30
};

struct dated_map {
    bool is_dated;
    uint64_t written; /* Its size at this point of the recording. */
    uint64_t parsed;
    struct address_space code; /* The high half of a position is an id in `symbols`. */
};

void perf_maps_init(struct perf_maps *maps, const struct store *store, bool takes_earlier)
{
    *maps = (struct perf_maps){.store = store, .takes_earlier = takes_earlier};
    table_init(&maps->by_name, sizeof(struct dated_map));
    table_init(&maps->symbols, 0);
}

void perf_maps_deinit(struct perf_maps *maps)
{
    for (uint32_t id = 0; id < maps->by_name.count; id++)
        address_space_deinit(&((struct dated_map *)table_value(&maps->by_name, id))->code);
    table_deinit(&maps->by_name);
    table_deinit(&maps->symbols);
    buffer_deinit(&maps->key);
}

static int open_map(const struct perf_maps *maps, const struct binary *map)
{
    return open_regular_file_in(map->root_fd, store_string(maps->store, map->name).data);
}

static uint64_t size_of(int fd)
{
    off_t size = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
    if (fd >= 0)
        close(fd);
    return size > 0 ? (uint64_t)size : 0;
}

/* Many containers may have a map of one name. */
static struct dated_map *map_at(struct perf_maps *maps, int32_t writer, struct slice path)
{
    buffer_set(&maps->key, KEY_OF(writer));
    buffer_add(&maps->key, slice_basename(path));
    return table_at(&maps->by_name, buffer_slice(&maps->key));
}

void perf_maps_take_operation(struct perf_maps *maps, const struct operation *operation)
{
    string_id file = operation->descriptor.file;
    if (operation->kind->family != FAMILY_WRITE || file == maps->last_other)
        return;
    struct slice path = store_string(maps->store, file);
    if (frame_flags_of_binary(path) != FRAME_JIT) {
        maps->last_other = file;
        return;
    }
    struct dated_map *map = map_at(maps, operation->origin.pid, path);
    if (!map->is_dated && maps->takes_earlier) {
        struct buffer as_seen = {0};
        buffer_printf(&as_seen, "/proc/%" PRId32 "/root/%s", operation->origin.pid, path.data);
        map->written = size_of(open_regular_file(buffer_string(&as_seen)));
        map->written = map->written ? map->written : size_of(open_regular_file(path.data));
        buffer_deinit(&as_seen);
    }
    map->is_dated = true;
    if (operation->offset.is_known)
        map->written = (uint64_t)operation->offset.value;
    /* It has been started again, by a later process with that id. */
    if (operation->offset.is_known && map->written == 0) {
        address_space_deinit(&map->code);
        map->parsed = 0;
    }
    map->written += operation->bytes.is_known ? (uint64_t)operation->bytes.value : 0;
    maps->version++;
}

static void parse_written(struct perf_maps *maps, struct dated_map *map, struct binary *binary)
{
    int fd = open_map(maps, binary);
    if (fd < 0)
        return;
    size_t wanted = (size_t)(map->written - map->parsed);
    char *text = must_malloc(wanted);
    ssize_t size = pread(fd, text, wanted, (off_t)map->parsed);
    close(fd);
    const char *end = slice_find_last_char((struct slice){text, size > 0 ? (size_t)size : 0}, '\n');
    struct slice rest = end ? slice_between(text, end + 1) : SLICE("");
    map->parsed += rest.size;
    for (struct perf_map_entry entry; rest.size;)
        if (take_perf_map_line(&rest, &entry) && entry.size <= UINT32_MAX)
            address_space_map(
                &map->code,
                (struct mapping){entry.start, entry.start + entry.size,
                                 (uint64_t)table_intern(&maps->symbols, entry.name) << 32, binary},
                &(uint32_t){0});
    free(text);
}

struct slice perf_maps_find(struct perf_maps *maps, struct binary *map, uint64_t address,
                            uint64_t *offset)
{
    struct dated_map *dated = map_at(maps, map->identity.pid, store_string(maps->store, map->name));
    if (!dated->is_dated && maps->takes_earlier)
        dated->written = size_of(open_map(maps, map));
    dated->is_dated = true;
    if (dated->parsed < dated->written && dated->written <= LARGEST_MAP)
        parse_written(maps, dated, map);
    const struct mapping *code = address_space_find(&dated->code, address);
    if (!code || dated->written > LARGEST_MAP)
        return SLICE("");
    uint64_t position = position_in_binary(code, address);
    *offset = (uint32_t)position;
    return table_key(&maps->symbols, (uint32_t)(position >> 32));
}
