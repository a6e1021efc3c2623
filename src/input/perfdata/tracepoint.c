#include "input/perfdata/tracepoint.h"

#include <traceevent/event-parse.h>

#include "util/buffer.h"
#include "util/byte_cursor.h"
#include "util/fault_guard.h"

void tracepoints_init(struct tracepoints *tracepoints)
{
    table_init(&tracepoints->by_id, sizeof(struct tracepoint *));
    tracepoints->memory = (struct arena){0};
}

void tracepoints_deinit(struct tracepoints *tracepoints)
{
    table_deinit(&tracepoints->by_id);
    arena_deinit(&tracepoints->memory);
}

static bool is_number_size(uint32_t size)
{
    return size == 1 || size == 2 || size == 4 || size == 8;
}

/* libtraceevent also takes an array of u8, such as an IP address, for a string. */
static enum field_kind kind_of(const struct tep_format_field *field)
{
    if (!(field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC)) &&
        is_number_size((uint32_t)field->size))
        return FIELD_NUMBER;
    bool is_text = strstr(field->type, "char") && !strstr(field->type, "unsigned") &&
                   !strchr(field->type, '*');
    return is_text ? FIELD_TEXT : FIELD_ARRAY;
}

static enum field_storage storage_of(const struct tep_format_field *field)
{
    if (!(field->flags & TEP_FIELD_IS_DYNAMIC))
        return STORED_IN_PLACE;
    return slice_starts(slice_of(field->type), "__rel_loc") ? STORED_AFTER : STORED_ELSEWHERE;
}

/* What is no array of numbers goes byte by byte. */
static uint32_t item_size_of(const struct tep_format_field *field)
{
    bool is_counted = field->arraylen && storage_of(field) == STORED_IN_PLACE;
    uint32_t size = is_counted ? (uint32_t)field->size / field->arraylen : field->elementsize;
    return is_number_size(size) ? size : 1;
}

/* From Linux 6.19, "__NAME_val" holds a copy of what the argument NAME points at. */
static bool attach_copy(struct tracepoint *tracepoint, struct field_layout layout,
                        struct arena *memory)
{
    struct slice name = layout.name;
    if (layout.kind == FIELD_NUMBER || !slice_drop_prefix(&name, "__") ||
        !slice_drop_suffix(&name, "_val"))
        return false;
    for (size_t i = 0; i < tracepoint->field_count && !slice_is(name, "buf"); i++)
        if (slice_equals(tracepoint->fields[i].name, name))
            tracepoint->fields[i].pointee =
                memcpy(arena_alloc(memory, sizeof layout), &layout, sizeof layout);
    return true;
}

static void copy_fields(struct tracepoint *tracepoint, const struct tep_event *event,
                        struct arena *memory)
{
    size_t count = 0;
    for (const struct tep_format_field *field = event->format.fields; field; field = field->next)
        count++;
    tracepoint->fields = arena_alloc(memory, count * sizeof *tracepoint->fields);

    for (const struct tep_format_field *field = event->format.fields; field; field = field->next) {
        struct field_layout layout = {
            .name = arena_copy(memory, slice_of(field->name)),
            .kind = kind_of(field),
            .storage = storage_of(field),
            .offset = (uint32_t)field->offset,
            .size = (uint32_t)field->size,
            .item_size = item_size_of(field),
            .is_signed = field->flags & TEP_FIELD_IS_SIGNED,
        };
        if (!attach_copy(tracepoint, layout, memory))
            tracepoint->fields[tracepoint->field_count++] = layout;
    }
}

struct format_job {
    struct tracepoints *tracepoints;
    struct slice system;
    struct buffer text;
    struct tracepoint *result;
};

static void parse_format(void *context)
{
    struct format_job *job = context;
    struct tep_handle *library = tep_alloc();
    if (!library)
        out_of_memory();
    struct tep_event *event = NULL;
    if (tep_parse_format(library, &event, job->text.data, job->text.size, "") == 0 && event) {
        struct arena *memory = &job->tracepoints->memory;
        struct tracepoint *tracepoint = arena_alloc(memory, sizeof *tracepoint);
        buffer_set(&job->text, job->system);
        buffer_printf(&job->text, ":%s", event->name);
        *tracepoint = (struct tracepoint){.id = (uint64_t)event->id,
                                          .name = arena_copy(memory, buffer_slice(&job->text))};
        copy_fields(tracepoint, event, memory);

        *(struct tracepoint **)table_at(&job->tracepoints->by_id, KEY_OF(tracepoint->id)) =
            tracepoint;
        job->result = tracepoint;
    }
    tep_free(library);
}

struct tracepoint *tracepoints_add(struct tracepoints *tracepoints, struct slice system,
                                   struct slice format)
{
    /* How to print an event is not needed, and is the part that libtraceevent often rejects. */
    struct format_job job = {tracepoints, system, {0}, NULL};
    buffer_add(&job.text, slice_split(&format, "\nprint fmt:"));
    buffer_add(&job.text, SLICE("\nprint fmt: \"\"\n"));
    tep_set_loglevel(TEP_LOG_NONE);
    run_guarded(parse_format, &job);
    buffer_deinit(&job.text);
    return job.result;
}

static bool read_formats(struct tracepoints *tracepoints, struct byte_cursor *in,
                         struct slice system)
{
    bool all_read = true;
    for (uint32_t count = bytes_u32(in); count && !in->overrun; count--) {
        struct slice format = bytes_take(in, bytes_u64(in));
        all_read &= !in->overrun && tracepoints_add(tracepoints, system, format);
    }
    return all_read;
}

bool tracepoints_read_recorded(struct tracepoints *tracepoints, struct slice tracing_data)
{
    if (!slice_drop_prefix(&tracing_data, "\x17\x08\x44tracing"))
        return false;
    struct byte_cursor in = bytes_of(tracing_data);
    bytes_string(&in);  /* Version. */
    bytes_take(&in, 6); /* Byte order, size of long, size of a page. */
    for (int description = 0; description < 2; description++) {
        bytes_string(&in);
        bytes_take(&in, bytes_u64(&in));
    }

    bool all_read = read_formats(tracepoints, &in, SLICE("ftrace"));
    for (uint32_t systems = bytes_u32(&in); systems && !in.overrun; systems--) {
        struct slice system = bytes_string(&in);
        all_read &= read_formats(tracepoints, &in, system);
    }
    return all_read && !in.overrun;
}

const struct tracepoint *tracepoints_find(const struct tracepoints *tracepoints, uint64_t id)
{
    struct tracepoint *const *found = table_get(&tracepoints->by_id, KEY_OF(id));
    return found ? *found : NULL;
}

static inline bool read_number(struct slice raw, uint64_t offset, uint32_t size, bool is_signed,
                               uint64_t *number)
{
    struct byte_cursor in = bytes_at(raw, offset, size);
    if (size == sizeof(uint64_t))
        *number = bytes_u64(&in);
    else if (size == sizeof(uint32_t))
        *number = bytes_u32(&in);
    else if (size == sizeof(uint16_t))
        *number = bytes_u16(&in);
    else if (size == sizeof(uint8_t))
        *number = bytes_u8(&in);
    else
        return false;
    uint64_t sign = is_signed ? UINT64_C(1) << (8 * size - 1) : 0;
    *number = (*number ^ sign) - sign;
    return !in.overrun;
}

static bool read_contents(struct slice raw, const struct field_layout *layout,
                          struct slice *contents)
{
    uint64_t offset = layout->offset;
    uint64_t size = layout->size;
    if (layout->storage != STORED_IN_PLACE) {
        uint64_t data_loc;
        if (!read_number(raw, offset, layout->size, false, &data_loc))
            return false;
        offset = (data_loc & UINT16_MAX) + (layout->storage == STORED_AFTER ? offset + size : 0);
        size = data_loc >> 16;
    }
    struct byte_cursor in = bytes_at(raw, offset, size);
    *contents = in.rest;
    return !in.overrun;
}

static void walk_fields(const struct payload *payload, field_visitor *visit, void *context)
{
    const struct tracepoint *tracepoint = payload->format;
    for (size_t i = 0; i < tracepoint->field_count; i++) {
        const struct field_layout *layout = &tracepoint->fields[i];
        struct field field = {.name = layout->name,
                              .text = SLICE(""),
                              .is_signed = layout->is_signed,
                              .is_copy = layout->pointee};
        if (layout->kind == FIELD_NUMBER)
            field.has_number = read_number(payload->bytes, layout->offset, layout->size,
                                           layout->is_signed, &field.number);
        if (layout->kind == FIELD_ARRAY && read_contents(payload->bytes, layout, &field.items))
            field.item_size = (uint8_t)layout->item_size;
        if (layout->kind == FIELD_TEXT || layout->pointee) {
            field.has_text = read_contents(payload->bytes,
                                           layout->pointee ? layout->pointee : layout, &field.text);
            field.text = before_nul(field.text);
        }
        if (!visit(context, &field))
            return;
    }
}

struct payload tracepoint_payload(const struct tracepoint *tracepoint, struct slice raw)
{
    return (struct payload){raw, tracepoint, tracepoint && raw.size ? walk_fields : NULL, false};
}

static bool add_argument(struct sample *sample, const struct field_layout *layout, uint32_t offset,
                         uint32_t size)
{
    bool ok = sample->arg_count < SYSCALL_MAX_ARGS &&
              read_number(sample->payload.bytes, layout->offset + (uint64_t)offset, size,
                          layout->is_signed, &sample->args[sample->arg_count]);
    sample->arg_count += ok;
    return ok;
}

void tracepoint_decode_args(struct sample *sample, enum syscall_abi abi)
{
    const struct tracepoint *tracepoint = sample->payload.format;
    struct syscall_event role = sample->type->role;
    sample->syscall = role.syscall;
    if (!sample->payload.walk || tracepoint->field_count == 0 ||
        (role.is_raw && abi == ABI_UNKNOWN))
        return;

    /* The first field is the syscall's number. A raw entry has its arguments in one array. */
    const struct field_layout *fields = tracepoint->fields;
    uint64_t number;
    if (role.is_raw &&
        read_number(sample->payload.bytes, fields[0].offset, fields[0].size, true, &number))
        sample->syscall = syscall_numbered(abi, (int64_t)number);
    for (size_t i = 1; i < tracepoint->field_count; i++) {
        for (uint32_t at = 0; fields[i].kind == FIELD_ARRAY && at < fields[i].size;
             at += fields[i].item_size)
            if (!add_argument(sample, &fields[i], at, fields[i].item_size))
                return;
        if (fields[i].kind != FIELD_NUMBER || !add_argument(sample, &fields[i], 0, fields[i].size))
            return;
    }
}
