#include "input/perfdata/description.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>

#include "input/perfdata/facts.h"
#include "input/perfdata/tracefs.h"

enum {
    BUILD_ID_FIELD_SIZE = 24,
    EVENT_UPDATE_NAME = 2,
};

static bool read_build_id(struct decoder *decoder, const struct record *record)
{
    struct byte_cursor in = bytes_of(record->body);
    bytes_u32(&in);
    struct slice id = bytes_take(&in, BUILD_ID_FIELD_SIZE);
    struct slice name = before_nul(in.rest);
    int mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (in.overrun)
        return false;
    if (record->misc & MISC_BUILD_ID_SIZE)
        id = slice_first(id, (uint8_t)id.data[MAX_BUILD_ID_SIZE]);

    /* Where perf found the kernel's image, it gives that file's name. */
    if (mode == PERF_RECORD_MISC_KERNEL && slice_starts(slice_basename(name), "vmlinux"))
        name = SLICE(KERNEL_BINARY_NAME);
    if (mode != PERF_RECORD_MISC_GUEST_KERNEL && mode != PERF_RECORD_MISC_GUEST_USER)
        binaries_set_build_id(&decoder->machine->binaries, name, build_id_of(id));
    return true;
}

static bool read_build_ids(struct decoder *decoder, struct slice list)
{
    for (struct record record; list.size; list = slice_after(list, record.size))
        if (!record_parse(list, &record) || !read_build_id(decoder, &record))
            return false;
    return true;
}

static void name_event(struct event_list *list, size_t index, struct slice name)
{
    if (index < list->count)
        list->events[index].name = arena_copy(&list->names, name);
}

static void read_event_names(struct event_list *list, struct byte_cursor *in)
{
    uint32_t count = bytes_u32(in);
    uint32_t attr_size = bytes_u32(in);
    for (uint32_t index = 0; index < count && !in->overrun; index++) {
        bytes_take(in, attr_size);
        uint32_t id_count = bytes_u32(in);
        struct slice name = take_text(in);
        struct byte_cursor ids = bytes_of(bytes_take_array(in, id_count, sizeof(uint64_t)));
        const struct event_instance *instance =
            id_count ? event_list_instance(list, bytes_u64(&ids)) : NULL;
        name_event(list, instance ? instance->event : index, name);
    }
}

static void set_arch(struct decoder *decoder, struct slice name)
{
    bool is_generic =
        slice_is(name, "aarch64") || slice_is(name, "riscv64") || slice_is(name, "loongarch64");
    decoder->abi = is_generic ? ABI_GENERIC : slice_is(name, "x86_64") ? ABI_X86_64 : ABI_UNKNOWN;
    if (!slice_is(name, host_arch.names[0]) && !slice_is(name, host_arch.names[1]))
        snprintf(decoder->foreign_arch, sizeof decoder->foreign_arch, "%.*s",
                 (int)slice_first(name, sizeof decoder->foreign_arch - 1).size, name.data);
}

bool read_feature(struct decoder *decoder, uint64_t feature, struct slice contents)
{
    struct byte_cursor in = bytes_of(contents);
    struct utsname running;
    describe_feature(&decoder->reading->sink, feature, contents);
    switch (feature) {
    case FEATURE_TRACING_DATA:
        return tracepoints_read_recorded(&decoder->tracepoints, contents);
    case FEATURE_BUILD_IDS:
        return read_build_ids(decoder, contents);
    case FEATURE_OS_RELEASE:
        decoder->machine->binaries.is_same_release =
            uname(&running) == 0 && slice_is(take_text(&in), running.release);
        break;
    case FEATURE_ARCH:
        set_arch(decoder, take_text(&in));
        break;
    case FEATURE_EVENT_NAMES:
        read_event_names(&decoder->events, &in);
        break;
    default:
        break;
    }
    return !in.overrun;
}

static void read_attr(struct event_list *list, struct byte_cursor *in)
{
    struct byte_cursor size_at =
        bytes_at(in->rest, offsetof(struct perf_event_attr, size), sizeof(uint32_t));
    uint32_t size = bytes_u32(&size_at);
    struct slice attr = bytes_take(in, size ? size : PERF_ATTR_SIZE_VER0);
    if (!in->overrun)
        event_list_add(list, attr, in->rest);
}

static void read_event_update(struct event_list *list, struct byte_cursor *in)
{
    uint64_t kind = bytes_u64(in);
    const struct event_instance *instance = event_list_instance(list, bytes_u64(in));
    if (kind == EVENT_UPDATE_NAME && instance)
        name_event(list, instance->event, before_nul(in->rest));
}

bool read_describing_record(struct decoder *decoder, const struct record *record)
{
    struct byte_cursor in = bytes_of(record->body);
    if (record->type == RECORD_BUILD_ID)
        return read_build_id(decoder, record);
    if (record->type == RECORD_FEATURE) {
        uint64_t feature = bytes_u64(&in);
        return !in.overrun && read_feature(decoder, feature, in.rest);
    }
    if (record->type == RECORD_ATTR)
        read_attr(&decoder->events, &in);
    if (record->type == RECORD_EVENT_UPDATE)
        read_event_update(&decoder->events, &in);
    return !in.overrun;
}

bool borrow_missing_formats(struct decoder *decoder)
{
    const struct event_list *list = &decoder->events;
    uint64_t *ids = must_calloc(list->count, sizeof *ids);
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++) {
        const struct perf_event_attr *attr = &list->events[i].attr;
        if (attr->type == PERF_TYPE_TRACEPOINT &&
            !tracepoints_find(&decoder->tracepoints, attr->config))
            ids[count++] = attr->config;
    }
    borrow_running_formats(&decoder->tracepoints, ids, count);
    free(ids);
    return count > 0;
}
