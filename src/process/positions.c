#include "process/positions.h"

#include <fcntl.h>

/* In a copy, the pointer to an offset follows its descriptor. If it is null, the position moves. */
static bool copy_moves(const struct call *call, int position)
{
    const struct syscall *syscall = call->syscall;
    bool is_sendfile = syscall->source_arg > syscall->target_arg;
    return (is_sendfile && position == syscall->target_arg) || !call_arg(call, position + 1);
}

static bool moves_position(const struct call *call, int position)
{
    const struct syscall *syscall = call->syscall;
    if (syscall->family == FAMILY_COPY)
        return copy_moves(call, position);
    return syscall->effect == EFFECT_SEEK || syscall->offset_arg == AT_POSITION ||
           (syscall->offset_arg >= 0 && call_arg(call, syscall->offset_arg) == UINT64_MAX);
}

static enum file_nature nature_of(struct descriptors *descriptors, const struct call *call,
                                  string_id name)
{
    uint8_t *nature = table_at(&descriptors->natures, KEY_OF(name));
    if (*nature == NATURE_UNASKED)
        *nature = (uint8_t)nature_of_file(store_string(descriptors->store, name),
                                          descriptors->is_live ? call->origin.pid : 0);
    return (enum file_nature) * nature;
}

static void enter_at(struct descriptors *descriptors, const struct fd_table *table,
                     struct call *call, int position, uint64_t *moved)
{
    struct fd_entry entry = fd_table_get(table, call_descriptor(call, position));
    struct open_file *file = openings_find(&descriptors->openings, entry.opening);
    enum file_nature nature = file ? (enum file_nature)file->nature : NATURE_UNASKED;
    if (nature == NATURE_UNASKED && call->syscall->effect != EFFECT_SEEK)
        nature = nature_of(descriptors, call,
                           position == call->syscall->target_arg ? call->target_file
                                                                 : call->source_file);
    call->is_stream |= nature == NATURE_STREAM;
    if (!file)
        return;
    file->nature = (uint8_t)nature;
    call->open_flags = file->flags;
    if (descriptors->sees_moves && !file->is_foreign && moves_position(call, position)) {
        open_file_begin_move(file);
        *moved = file->id;
    }
}

void positions_enter(struct descriptors *descriptors, const struct fd_table *table,
                     struct call *call)
{
    const struct syscall *syscall = call->syscall;
    if (syscall->effect == EFFECT_FCNTL && (uint32_t)call->args[1] == F_SETFL) {
        struct open_file *file = openings_find(&descriptors->openings,
                                               fd_table_get(table, (int32_t)call->args[0]).opening);
        if (file)
            file->flags = (file->flags & ~(uint32_t)O_APPEND) | (call->args[2] & O_APPEND);
    }
    if (!family_table[syscall->family].moves_bytes && syscall->effect != EFFECT_SEEK)
        return;
    call->is_stream = syscall->is_for_sockets;
    if (syscall->source_arg != NO_ARG && syscall->source_arg != syscall->target_arg)
        enter_at(descriptors, table, call, syscall->source_arg, &call->openings[0]);
    if (syscall->target_arg != NO_ARG)
        enter_at(descriptors, table, call, syscall->target_arg, &call->openings[1]);
}

void positions_finish(struct descriptors *descriptors, struct call *call)
{
    bool is_seek = call->syscall->effect == EFFECT_SEEK && call_succeeded(call);
    for (size_t end = 0; end < COUNT_OF(call->openings); end++) {
        struct open_file *file = openings_find(&descriptors->openings, call->openings[end]);
        if (!file)
            continue;
        bool appends = end == 1 && call_appends(call);
        struct optional moved =
            known_if(call->has_result && !appends, call->result > 0 ? call->result : 0);
        struct optional start = open_file_end_move(file, moved, is_seek);
        call->position = known_if(start.is_known && file->nature == NATURE_SEEKABLE, start.value);
    }
}
