#include "process/descriptors.h"

#include <fcntl.h>

#include <sched.h>
#include <sys/ioctl.h>

#include "process/path.h"
#include "process/positions.h"

/* The same on every architecture in the syscall table, and missing from older headers. */
enum {
    OPEN_NAMELESS = 0x400000, /* O_TMPFILE, less O_DIRECTORY. */
    RANGE_UNSHARE = 1 << 1,
    RANGE_CLOSE_ON_EXEC = 1 << 2,
};

#define UNKNOWN_FOLDER "[cwd]"

void descriptors_init(struct descriptors *descriptors, struct store *store,
                      struct naming_gaps *gaps)
{
    *descriptors = (struct descriptors){.store = store, .gaps = gaps};
    fd_sharing_init(&descriptors->sharing);
    table_init(&descriptors->natures, sizeof(uint8_t));
}

void descriptors_deinit(struct descriptors *descriptors)
{
    fd_sharing_deinit(&descriptors->sharing);
    openings_deinit(&descriptors->openings);
    table_deinit(&descriptors->natures);
    buffer_deinit(&descriptors->text);
}

static string_id add_name(struct descriptors *descriptors, const char *name)
{
    return store_add_string(descriptors->store, slice_of(name));
}

/* Without process ids, a thread may be changing another's table as well as its own. */
static bool may_share_unseen(const struct descriptors *descriptors, const struct origin *origin)
{
    return origin->pid == UNKNOWN_ID && descriptors->sharing.strangers > 1;
}

static struct fd_entry trusted_entry(const struct descriptors *descriptors,
                                     const struct fd_table *table, int32_t fd)
{
    struct fd_entry entry = fd_table_get(table, fd);
    if (descriptors->gaps->misses_closes || entry.stamp < descriptors->all_doubted_at ||
        entry.stamp < descriptors->doubted_at[(uint32_t)fd % DOUBT_SLOTS])
        entry.name = entry.peer = EMPTY_STRING;
    return entry;
}

static string_id stream_name(struct descriptors *descriptors, int32_t fd)
{
    const char *name = standard_stream_name(fd);
    return name ? add_name(descriptors, name) : EMPTY_STRING;
}

static string_id name_or_number(struct descriptors *descriptors, const struct origin *origin,
                                string_id name, int32_t fd)
{
    if (name != EMPTY_STRING || fd == UNKNOWN_ID)
        return name;
    descriptors->gaps->needs_pids |=
        !standard_stream_name(fd) && may_share_unseen(descriptors, origin);
    name_unknown_descriptor(fd, &descriptors->text);
    return store_add_string(descriptors->store, buffer_slice(&descriptors->text));
}

/* The file's name or kind; else "[fd 7]", "[stdout]" and the like. */
static string_id descriptors_name(struct descriptors *descriptors, const struct origin *origin,
                                  int32_t fd)
{
    const struct fd_table *table = fd_table_of(&descriptors->sharing, origin);
    return name_or_number(descriptors, origin, trusted_entry(descriptors, table, fd).name, fd);
}

struct descriptor descriptor_in_fields(struct descriptors *descriptors, const struct sample *sample)
{
    struct descriptor descriptor = NO_DESCRIPTOR;
    struct field field;
    if (payload_field(&sample->payload, "fd", &field) && field.has_number)
        descriptor.fd = (int32_t)field.number;
    if (descriptors)
        descriptor.file = descriptors_name(descriptors, &sample->origin, descriptor.fd);
    return descriptor;
}

/* A call that a pipe's end would refuse shows that an unrecorded call took that number. */
static string_id name_for_io(struct descriptors *descriptors, struct fd_table *table,
                             struct call *call, int position)
{
    const struct syscall *syscall = call->syscall;
    int32_t fd = call_descriptor(call, position);
    struct fd_entry entry = trusted_entry(descriptors, table, fd);
    bool is_pipe = entry.deduced == DEDUCED_READ_END || entry.deduced == DEDUCED_WRITE_END;
    bool is_wrong_way = syscall->family != FAMILY_METADATA &&
                        syscall->source_arg != syscall->target_arg &&
                        (entry.deduced == DEDUCED_READ_END) != (position == syscall->source_arg);
    /* Programs try closed descriptors with fstat, which shows nothing of who took the number. */
    if ((entry.state == FD_FREE && syscall->family != FAMILY_METADATA) ||
        (is_pipe && (syscall->is_for_sockets || is_wrong_way))) {
        entry = (struct fd_entry){0};
        fd_table_set(table, fd, entry);
    }
    if (entry.peer != EMPTY_STRING && family_table[syscall->family].moves_bytes)
        call->peer = entry.peer;
    return name_or_number(descriptors, &call->origin, entry.name, fd);
}

static void note_change(struct descriptors *descriptors, struct fd_table *table)
{
    table->last_change = ++descriptors->stamp;
}

static void release_number(struct descriptors *descriptors, struct fd_table *table,
                           const struct origin *origin, int32_t fd, enum fd_state state)
{
    note_change(descriptors, table);
    /* If this thread did not open it, one that shares the table unseen may have. */
    if (may_share_unseen(descriptors, origin) &&
        trusted_entry(descriptors, table, fd).name == EMPTY_STRING)
        descriptors->doubted_at[(uint32_t)fd % DOUBT_SLOTS] = descriptors->stamp;
    fd_table_set(table, fd, (struct fd_entry){.state = (uint8_t)state});
}

static void set_on_exec(struct fd_table *table, int32_t fd, bool closes)
{
    struct fd_entry entry = fd_table_get(table, fd);
    entry.on_exec = closes ? EXEC_CLOSES : EXEC_KEEPS;
    fd_table_set(table, fd, entry);
}

static void close_range_of(struct descriptors *descriptors, const struct call *call)
{
    uint64_t flags = call->args[call->syscall->flags_arg];
    struct fd_table *table =
        flags & RANGE_UNSHARE
            ? fd_sharing_unshare(&descriptors->sharing, &call->origin, CLONE_FILES)
            : fd_table_of(&descriptors->sharing, &call->origin);
    note_change(descriptors, table);
    if (may_share_unseen(descriptors, &call->origin))
        descriptors->all_doubted_at = descriptors->stamp;
    /* The call may yet fail, so the numbers are not known to be free. */
    for (size_t fd = (uint32_t)call->args[0]; fd <= (uint32_t)call->args[1] && fd < table->size;
         fd++) {
        if (flags & RANGE_CLOSE_ON_EXEC)
            table->entries[fd].on_exec = EXEC_MAY_CLOSE;
        else if (table->entries[fd].state == FD_OPEN)
            table->entries[fd] = (struct fd_entry){0};
    }
}

static bool duplicates_by_fcntl(const struct call *call)
{
    return call->has_args &&
           ((uint32_t)call->args[1] == F_DUPFD || (uint32_t)call->args[1] == F_DUPFD_CLOEXEC);
}

static bool creates_descriptor(const struct call *call)
{
    enum syscall_effect effect = call->syscall->effect;
    return effect == EFFECT_OPEN || effect == EFFECT_CREATE || effect == EFFECT_CREATE_PAIR ||
           effect == EFFECT_DUP || (effect == EFFECT_FCNTL && duplicates_by_fcntl(call));
}

/* As glibc's fstat does. If a path turns out to have been copied, that counts instead. */
static bool lacks_path(const struct call *call)
{
    const struct syscall *syscall = call->syscall;
    return syscall_takes_path(syscall) && call_descriptor(call, syscall->source_arg) >= 0 &&
           ((call_has_arg(call, syscall->path_arg) && !call->args[syscall->path_arg]) ||
            call_arg(call, syscall->options_arg) & AT_EMPTY_PATH);
}

static void enter_with_args(struct descriptors *descriptors, struct fd_table *table,
                            struct call *call)
{
    const struct syscall *syscall = call->syscall;
    int32_t source = call_descriptor(call, syscall->source_arg);
    int32_t target = call_descriptor(call, syscall->target_arg);
    switch (syscall->effect) {
    case EFFECT_NONE:
        call->is_on_descriptor = lacks_path(call);
        if (syscall_takes_path(syscall) && !call->is_on_descriptor)
            break;
        call->source_file = name_for_io(descriptors, table, call, syscall->source_arg);
        call->target_file = name_for_io(descriptors, table, call, syscall->target_arg);
        break;
    case EFFECT_CLOSE:
        release_number(descriptors, table, &call->origin, source, FD_FREE);
        break;
    case EFFECT_CLOSE_RANGE:
        close_range_of(descriptors, call);
        break;
    case EFFECT_DUP:
    case EFFECT_FCNTL:
    case EFFECT_CHDIR: {
        struct fd_entry entry = trusted_entry(descriptors, table, source);
        call->source_file = entry.name;
        if (call->source_file == EMPTY_STRING && syscall->effect != EFFECT_CHDIR)
            call->source_file = stream_name(descriptors, source);
        call->peer = entry.peer;
        call->copied_opening = entry.opening;
        if (target != UNKNOWN_ID && target != source)
            release_number(descriptors, table, &call->origin, target, FD_UNKNOWN);
        if (syscall->effect == EFFECT_FCNTL && (uint32_t)call->args[1] == F_SETFD)
            set_on_exec(table, source, call->args[2] & FD_CLOEXEC);
        break;
    }
    case EFFECT_IOCTL:
        if ((uint32_t)call->args[1] == FIOCLEX || (uint32_t)call->args[1] == FIONCLEX)
            set_on_exec(table, source, (uint32_t)call->args[1] == FIOCLEX);
        break;
    default:
        break;
    }
    positions_enter(descriptors, table, call);
}

/* Where execs were not recorded, a process's new name is a sign of one. */
static void watch_comm(const struct descriptors *descriptors, struct fd_table *table,
                       const struct origin *origin)
{
    if (origin->pid == UNKNOWN_ID ? table->users > 1 : origin->pid != origin->tid)
        return;
    if (!descriptors->sees_execs && table->comm != EMPTY_STRING && table->comm != origin->comm)
        fd_table_exec(table, false);
    table->comm = origin->comm;
}

void descriptors_enter(struct descriptors *descriptors, struct call *call)
{
    struct fd_table *table = fd_table_of(&descriptors->sharing, &call->origin);
    watch_comm(descriptors, table, &call->origin);
    enum syscall_effect effect = call->syscall->effect;
    descriptors->gaps->has_closes |= effect == EFFECT_CLOSE;
    if (effect == EFFECT_FORK || effect == EFFECT_CLONE)
        fd_sharing_enter_clone(&descriptors->sharing, call);
    if (creates_descriptor(call)) {
        note_change(descriptors, table);
        if (table->creations_in_flight++)
            table->last_overlap = descriptors->stamp;
        call->entry_stamp = descriptors->stamp;
    }

    if (call->has_args)
        enter_with_args(descriptors, table, call);
    else if (effect == EFFECT_CLOSE || effect == EFFECT_CLOSE_RANGE || effect == EFFECT_DUP)
        descriptors->all_doubted_at = ++descriptors->stamp;
}

static string_id folder_of(struct descriptors *descriptors, const struct origin *origin)
{
    const struct working_folder *folder = working_folder_of(&descriptors->sharing, origin);
    return folder->stamp < descriptors->folders_doubted_at ? add_name(descriptors, UNKNOWN_FOLDER)
                                                           : folder->name;
}

/* Otherwise a walk through a tree, which goes back by "..", would lengthen every name. */
static string_id shortened(struct descriptors *descriptors, const struct origin *origin,
                           string_id folder)
{
    struct slice name = store_string(descriptors->store, folder);
    if (!slice_find(name, ".."))
        return folder;
    resolve_parents(name, descriptors->is_live ? origin->pid : 0, &descriptors->text);
    return store_add_string(descriptors->store, buffer_slice(&descriptors->text));
}

static string_id whole_path(struct descriptors *descriptors, const struct call *call,
                            const struct sample *entry, int path_arg, int folder_arg)
{
    struct slice name =
        path_arg != NO_ARG && call->has_args ? copied_path(entry, path_arg) : SLICE("");
    if (name.size == 0)
        return EMPTY_STRING;

    int32_t fd = call_descriptor(call, folder_arg);
    string_id folder = EMPTY_STRING;
    if (!slice_starts(name, "/"))
        folder = fd == UNKNOWN_ID || fd == AT_FDCWD
                     ? folder_of(descriptors, &call->origin)
                     : shortened(descriptors, &call->origin,
                                 descriptors_name(descriptors, &call->origin, fd));
    join_path(store_string(descriptors->store, folder), name, &descriptors->text);
    return store_add_string(descriptors->store, buffer_slice(&descriptors->text));
}

void descriptors_read_path(struct descriptors *descriptors, struct call *call,
                           const struct sample *entry)
{
    const struct syscall *syscall = call->syscall;
    call->path =
        whole_path(descriptors, call, entry, syscall->path_arg, syscall_descriptor_arg(syscall));
    call->old_path =
        whole_path(descriptors, call, entry, syscall->old_path_arg, syscall->source_arg);
    call->is_on_descriptor &= call->path == EMPTY_STRING;
}

static struct fd_entry new_entry(struct descriptors *descriptors, const struct call *call)
{
    const struct syscall *syscall = call->syscall;
    struct fd_entry entry = {.state = FD_OPEN, .on_exec = EXEC_KEEPS, .stamp = descriptors->stamp};
    uint64_t flags = call_arg(call, syscall->flags_arg);
    if (!call->has_args || (syscall->flags_arg == HIDDEN_ARG && !call->has_hidden_arg))
        entry.on_exec = EXEC_MAY_CLOSE;
    else if (syscall->effect == EFFECT_FCNTL ? (uint32_t)call->args[1] == F_DUPFD_CLOEXEC
                                             : flags & syscall->close_on_exec_flag)
        entry.on_exec = EXEC_CLOSES;

    entry.peer = call->peer;
    entry.opening =
        syscall->effect == EFFECT_OPEN || syscall->file_kind
            ? openings_add(&descriptors->openings, syscall->file_kind ? 0 : (uint32_t)flags, false)
            : call->copied_opening;
    if (syscall->file_kind)
        entry.name = add_name(descriptors, syscall->file_kind);
    else if (syscall->effect == EFFECT_OPEN)
        entry.name = flags & OPEN_NAMELESS ? add_name(descriptors, "[tmpfile]") : call->path;
    else
        entry.name = call->source_file;
    return entry;
}

/* pipe and socketpair return their numbers in memory. They take the lowest two that are free. */
static void create_pair(struct fd_table *table, struct fd_entry entry, bool is_socket,
                        bool is_certain)
{
    for (int end = 0; end < 2; end++) {
        int32_t fd = is_certain ? fd_table_next_free(table) : -1;
        if (fd < 0) {
            fd_table_doubt_free(table);
            return;
        }
        entry.deduced = is_socket ? DEDUCED_SOCKET : end ? DEDUCED_WRITE_END : DEDUCED_READ_END;
        fd_table_set(table, fd, entry);
    }
}

static void finish_creation(struct descriptors *descriptors, struct fd_table *table,
                            const struct call *call)
{
    const struct syscall *syscall = call->syscall;
    bool was_alone = call->has_entry && table->last_change == call->entry_stamp &&
                     table->last_overlap < call->entry_stamp && descriptors->all_doubted_at == 0 &&
                     !may_share_unseen(descriptors, &call->origin);
    table->creations_in_flight -= call->has_entry && table->creations_in_flight;
    note_change(descriptors, table);
    if (!call->has_result)
        fd_table_doubt_free(table);
    if (!call_succeeded(call) || call->result > INT32_MAX)
        return;

    int32_t fd = (int32_t)call->result;
    struct fd_entry entry = new_entry(descriptors, call);
    if (syscall->effect == EFFECT_CREATE_PAIR) {
        entry.opening = 0;
        create_pair(table, entry, syscall->is_for_sockets, was_alone);
        return;
    }

    entry.is_file = syscall->effect == EFFECT_OPEN ||
                    fd_table_get(table, call_descriptor(call, syscall->source_arg)).is_file;
    descriptors->gaps->has_unnamed_streams |=
        entry.is_file && entry.name == EMPTY_STRING && standard_stream_name(fd);

    bool takes_lowest = syscall->effect == EFFECT_OPEN || syscall->effect == EFFECT_CREATE;
    struct fd_entry old = trusted_entry(descriptors, table, fd);
    if (takes_lowest && old.name != EMPTY_STRING && !descriptors->gaps->has_closes)
        descriptors->gaps->misses_closes = true;
    /* Something unrecorded closed it, and if that was an exec, others went with it. */
    if (takes_lowest && old.name != EMPTY_STRING && !descriptors->sees_execs)
        fd_table_exec(table, false);
    if (fd != call_descriptor(call, syscall->source_arg) || takes_lowest)
        fd_table_set(table, fd, entry);
    if (takes_lowest && was_alone)
        fd_table_mark_open_below(table, fd);
}

/* `name` is empty if it is not known. */
static void set_folder(struct descriptors *descriptors, const struct origin *origin, string_id name)
{
    descriptors->sharing.unknown_folder = add_name(descriptors, UNKNOWN_FOLDER);
    struct working_folder *folder = working_folder_of(&descriptors->sharing, origin);
    folder->name = name != EMPTY_STRING ? name : descriptors->sharing.unknown_folder;
    folder->stamp = ++descriptors->stamp;
}

static void finish_chdir(struct descriptors *descriptors, const struct call *call)
{
    if (call->has_result && call->result < 0)
        return;
    string_id name = call->path != EMPTY_STRING ? call->path : call->source_file;
    set_folder(descriptors, &call->origin,
               call->has_result ? shortened(descriptors, &call->origin, name) : EMPTY_STRING);
    if (may_share_unseen(descriptors, &call->origin))
        descriptors->folders_doubted_at = descriptors->stamp;
}

static void execute(struct descriptors *descriptors, const struct origin *origin)
{
    struct fd_table *table = fd_sharing_unshare(&descriptors->sharing, origin, CLONE_FILES);
    table->creations_in_flight = 0;
    fd_table_exec(table, true);
    descriptors->sees_execs = true;
}

static void finish_unshare(struct descriptors *descriptors, const struct call *call)
{
    uint64_t flags =
        call->has_args && call_succeeded(call) ? call->args[call->syscall->flags_arg] : 0;
    fd_sharing_unshare(&descriptors->sharing, &call->origin,
                       flags & (CLONE_NEWNS | CLONE_NEWUSER) ? flags | CLONE_FS : flags);
}

void descriptors_finish(struct descriptors *descriptors, struct call *call)
{
    enum syscall_effect effect = call->syscall->effect;
    positions_finish(descriptors, call);
    if (effect == EFFECT_NONE || effect == EFFECT_SEEK)
        return;
    if (effect == EFFECT_FORK || effect == EFFECT_CLONE) {
        fd_sharing_finish_clone(&descriptors->sharing, call);
        return;
    }

    struct fd_table *table = fd_table_of(&descriptors->sharing, &call->origin);
    if (effect == EFFECT_OPEN) {
        descriptors->gaps->opens++;
        descriptors->gaps->opens_without_exit += !call->has_exit;
        descriptors->gaps->opens_without_name += call_succeeded(call) && call->path == EMPTY_STRING;
    }
    if (creates_descriptor(call))
        finish_creation(descriptors, table, call);
    else if (effect == EFFECT_CHDIR)
        finish_chdir(descriptors, call);
    else if (effect == EFFECT_UNSHARE)
        finish_unshare(descriptors, call);
    else if (effect == EFFECT_EXEC && (call_succeeded(call) || !call->has_exit))
        execute(descriptors, &call->origin);
}

static void inherit(struct descriptors *descriptors, const struct origin *origin,
                    const struct side_band *side_band)
{
    struct fd_table *table = fd_table_of(&descriptors->sharing, origin);
    int32_t fd = side_band->descriptor.fd;
    string_id name = side_band->descriptor.name;
    enum inherited_state state = side_band->descriptor.state;
    /* A source that looks at descriptors also records all that changes them. */
    descriptors->sees_execs = descriptors->gaps->has_closes = descriptors->is_live = true;
    if (fd == AT_FDCWD) {
        /* Only the first look at a process gives its folder. */
        fd_sharing_take_running(&descriptors->sharing, origin->pid);
        set_folder(descriptors, origin, name);
    } else if (state == INHERITED_FREE) {
        fd_table_set(table, fd, (struct fd_entry){.state = FD_FREE});
    } else if (name != EMPTY_STRING) {
        fd_table_set(
            table, fd,
            (struct fd_entry){.name = name,
                              .state = FD_OPEN,
                              .on_exec = state == INHERITED_UNTIL_EXEC ? EXEC_CLOSES : EXEC_KEEPS,
                              .stamp = ++descriptors->stamp,
                              .opening = openings_add(&descriptors->openings,
                                                      side_band->descriptor.flags, true)});
    }
}

static void set_peer(struct fd_table *table, const struct side_band *side_band)
{
    struct fd_entry entry = fd_table_get(table, side_band->descriptor.fd);
    entry.peer = side_band->descriptor.name;
    fd_table_set(table, side_band->descriptor.fd, entry);
}

void descriptors_take_side_band(struct descriptors *descriptors, const struct side_band *side_band)
{
    struct origin origin = {.pid = side_band->thread.pid, .tid = side_band->thread.tid};
    if (side_band->kind == SIDE_BAND_GAP) {
        openings_forget_positions(&descriptors->openings);
        descriptors->all_doubted_at = descriptors->folders_doubted_at = ++descriptors->stamp;
        return;
    }
    if (side_band->kind == SIDE_BAND_FORK)
        fd_sharing_take_fork(&descriptors->sharing, side_band->parent, side_band->thread);
    else if (side_band->kind == SIDE_BAND_EXEC)
        execute(descriptors, &origin);
    else if (side_band->kind == SIDE_BAND_EXIT)
        fd_sharing_take_end(&descriptors->sharing, &origin);
    else if (side_band->kind == SIDE_BAND_PEER)
        set_peer(fd_table_of(&descriptors->sharing, &origin), side_band);
    else
        inherit(descriptors, &origin, side_band);
}
