#include "record/bpf/file_names.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <netinet/in.h>
#include <unistd.h>

#include "process/path.h"
#include "process/peer.h"
#include "record/procfs.h"

enum {
    PIDFS_MAGIC = 0x50494446 /* Since Linux 6.9. */
};

/* What the kernel calls `path` goes by `name`. */
struct alias {
    uint64_t inode;
    uint64_t top;
    string_id path;
    string_id name;
};

void file_names_init(struct file_names *names, struct store *store)
{
    *names = (struct file_names){.store = store};
    table_init(&names->openings, sizeof(struct alias));
    table_init(&names->folders, sizeof(struct alias));
    table_init(&names->server_ports, 0);
}

void file_names_deinit(struct file_names *names)
{
    table_deinit(&names->openings);
    table_deinit(&names->folders);
    table_deinit(&names->server_ports);
    buffer_deinit(&names->path);
    buffer_deinit(&names->name);
}

static string_id add_name(struct file_names *names, const struct buffer *text)
{
    return store_add_string(names->store, buffer_slice(text));
}

static void join_parts(struct slice parts, struct buffer *path)
{
    buffer_set(path, parts.size ? SLICE("") : SLICE("/"));
    while (parts.size) {
        parts.size--;
        const char *before = slice_find_last_char(parts, '\0');
        struct slice part = before ? slice_between(before + 1, slice_end(parts)) : parts;
        buffer_add_char(path, '/');
        buffer_add(path, part);
        parts.size -= part.size;
    }
}

/* How /proc starts the name of a file that is in no folder. */
static const char *link_prefix(uint32_t file_system)
{
    switch (file_system) {
    case PIPEFS_MAGIC:
        return "pipe:";
    case SOCKFS_MAGIC:
        return "socket:";
    case ANON_INODE_FS_MAGIC:
        return "anon_inode:";
    case PIDFS_MAGIC:
        return "anon_inode:[pidfd]";
    case NSFS_MAGIC:
        return "ns:";
    default:
        return "/";
    }
}

/* If two streams were one file, the descriptor decides. */
static struct slice stream_name(const struct name_record *record)
{
    bool is_own = standard_stream_name(record->fd) && record->streams >> record->fd & 1;
    int last = record->streams >> STDERR_FILENO ? STDERR_FILENO : STDIN_FILENO;
    return slice_of(standard_stream_name(is_own                                 ? record->fd
                                         : record->streams >> STDOUT_FILENO & 1 ? STDOUT_FILENO
                                                                                : last));
}

/* Valid until the next call. Empty if there is none. */
static struct slice kernel_name(struct file_names *names, const struct name_record *record,
                                struct slice parts)
{
    struct buffer *path = &names->path;
    if (record->head.flags & NAME_IS_UNREADABLE)
        return SLICE("");
    if (!(record->head.flags & NAME_IS_PSEUDO)) {
        join_parts(parts, path);
        return buffer_slice(path);
    }
    buffer_set(path, slice_of(link_prefix(record->file_system)));
    if (record->file_system != PIDFS_MAGIC)
        buffer_add(path, slice_first(parts, parts.size - 1));
    if (record->slot == SLOT_OF_CODE)
        return buffer_slice(path);
    return record->streams && is_stream_link(buffer_slice(path)) ? stream_name(record)
                                                                 : name_of_link(buffer_slice(path));
}

static struct slice folder_part(struct slice path)
{
    return slice_first(path, path.size - slice_basename(path).size);
}

static string_id name_at_new_path(struct file_names *names, const struct alias *alias,
                                  const struct named_file *file, int32_t pid)
{
    struct slice opened = store_string(names->store, alias->name);
    struct slice old = store_string(names->store, alias->path);
    struct slice new = store_string(names->store, file->path);
    /* After a chroot or an unmount, the same place has another path. */
    if (alias->top != file->top)
        return slice_equals(slice_basename(old), slice_basename(new)) ? alias->name : file->path;
    /* A file that was renamed within its folder is still reached through the links to that. */
    if (alias->name == alias->path || !slice_equals(folder_part(old), folder_part(new)) ||
        !slice_equals(slice_basename(old), slice_basename(opened)) || is_link(opened, pid))
        return file->path;
    buffer_set(&names->name, folder_part(opened));
    buffer_add(&names->name, slice_basename(new));
    return add_name(names, &names->name);
}

static struct alias alias_of(const struct named_file *file)
{
    return (struct alias){file->opening.inode, file->top, file->path, file->name};
}

static bool is_alias_of(const struct alias *alias, const struct named_file *file)
{
    return alias && alias->inode == file->opening.inode && alias->path == file->path;
}

/* It has its kernel's path for a name so far. */
static void name_descriptor(struct file_names *names, struct named_file *file, int32_t fd,
                            int32_t pid)
{
    const struct alias *alias = table_get(&names->openings, KEY_OF(file->opening.address));
    if (file->is_tmpfile) {
        file->name = store_add_string(names->store, SLICE("[tmpfile]"));
    } else if (is_alias_of(alias, file)) {
        file->name = alias->name;
    } else if (file->path == EMPTY_STRING) {
        name_unknown_descriptor(fd, &names->name);
        file->name = add_name(names, &names->name);
    } else if (file->top) {
        if (alias && alias->inode == file->opening.inode)
            file->name = name_at_new_path(names, alias, file, pid);
        *(struct alias *)table_at(&names->openings, KEY_OF(file->opening.address)) = alias_of(file);
    }
}

/* The kernel cannot tell an opening from a later one of the same file, at the same address. */
string_id file_names_in_slot(const struct file_names *names, struct name_slots *slots,
                             uint32_t slot)
{
    struct named_file *file = &slots->files[slot];
    if (file->open_count != names->open_count && file->opening.address) {
        const struct alias *alias = table_get(&names->openings, KEY_OF(file->opening.address));
        file->name = is_alias_of(alias, file) ? alias->name : file->name;
        file->open_count = names->open_count;
    }
    return file->name;
}

/* Otherwise a walk through a tree, which goes back by "..", would lengthen every name. */
static struct slice without_parents(struct file_names *names, string_id folder, int32_t pid)
{
    struct slice name = store_string(names->store, folder);
    if (!slice_find(name, ".."))
        return name;
    resolve_parents(name, pid, &names->path);
    return buffer_slice(&names->path);
}

static string_id folder_name(const struct file_names *names, struct name_slots *slots, int32_t pid,
                             uint32_t slot)
{
    const struct named_file *folder = &slots->files[slot];
    const struct alias *alias = table_get(&names->folders, KEY_OF(pid));
    return folder->is_working_folder && folder->path != EMPTY_STRING && is_alias_of(alias, folder)
               ? alias->name
               : file_names_in_slot(names, slots, slot);
}

static string_id join_argument(struct file_names *names, struct name_slots *slots, int32_t pid,
                               const struct name_record *record, struct slice argument)
{
    uint32_t slot = record->slot == SLOT_OF_OLD_ARGUMENT ? SLOT_OF_SOURCE
                                                         : slot_of_descriptor(record->fd, true);
    if (!argument.size)
        return EMPTY_STRING;
    struct slice folder = slice_starts(argument, "/")
                              ? SLICE("")
                              : without_parents(names, folder_name(names, slots, pid, slot), pid);
    join_whole_path(folder, argument, &names->name);
    return add_name(names, &names->name);
}

void file_names_take(struct file_names *names, struct name_slots *slots, int32_t pid,
                     const struct name_record *record, struct slice text)
{
    if (record->head.flags & NAME_IS_FIRST_PIECE)
        slots->pieces.size = 0;
    if (slots->pieces.size || !(record->head.flags & NAME_IS_LAST_PIECE)) {
        buffer_add(&slots->pieces, text);
        text = buffer_slice(&slots->pieces);
    }
    if (!(record->head.flags & NAME_IS_LAST_PIECE))
        return;
    struct named_file *file = &slots->files[record->slot];
    if (record->slot == SLOT_OF_ARGUMENT || record->slot == SLOT_OF_OLD_ARGUMENT) {
        file->name = join_argument(names, slots, pid, record, text);
        return;
    }
    string_id path = store_add_string(names->store, kernel_name(names, record, text));
    *file = (struct named_file){
        .opening = record->opening,
        .top = record->top,
        .open_count = names->open_count,
        .path = path,
        .name = path,
        .is_stream = record->kind >= KIND_STREAM,
        .is_tmpfile = record->head.flags & NAME_IS_TMPFILE,
        .is_working_folder = record->slot >= SLOT_OF_SOURCE && record->fd == AT_FDCWD,
    };
    if (record->slot != SLOT_OF_CODE && !file->is_working_folder)
        name_descriptor(names, file, record->fd, pid);
}

string_id file_names_open(struct file_names *names, struct name_slots *slots, int32_t result)
{
    string_id asked = slots->files[SLOT_OF_ARGUMENT].name;
    struct named_file *file = &slots->files[(uint32_t)result % DESCRIPTOR_SLOTS];
    if (result < 0 || file->is_tmpfile)
        return asked;
    file->name = asked != EMPTY_STRING ? asked : file->name;
    file->open_count = ++names->open_count;
    if (file->opening.address)
        *(struct alias *)table_at(&names->openings, KEY_OF(file->opening.address)) = alias_of(file);
    return file->name;
}

void file_names_chdir(struct file_names *names, struct name_slots *slots, int32_t pid, int32_t fd)
{
    struct alias alias = alias_of(&slots->files[SLOT_OF_NEW_FOLDER]);
    string_id name = file_names_in_slot(
        names, slots, fd == WORKING_FOLDER ? SLOT_OF_ARGUMENT : slot_of_descriptor(fd, false));
    if (name != EMPTY_STRING)
        alias.name = store_add_string(names->store, without_parents(names, name, pid));
    *(struct alias *)table_at(&names->folders, KEY_OF(pid)) = alias;
}

void file_names_fork(struct file_names *names, int32_t parent_pid, int32_t pid)
{
    const struct alias *known = table_get(&names->folders, KEY_OF(parent_pid));
    struct alias inherited = known ? *known : (struct alias){0};
    if (known || table_get(&names->folders, KEY_OF(pid)))
        *(struct alias *)table_at(&names->folders, KEY_OF(pid)) = inherited;
}

void file_names_take_peer(struct file_names *names, struct name_slots *slots,
                          const struct peer_record *record)
{
    struct named_file *file = &slots->files[record->head.flags];
    struct socket_ends ends = {record->family,
                               record->type,
                               record->protocol,
                               {record->remote, record->remote_size},
                               {record->local, record->local_size},
                               record->is_accepted};
    ends.is_accepted |=
        table_find(&names->server_ports, KEY_OF((uint16_t){port_of_address(ends.local)})) !=
        TABLE_MISSING;
    /* A call's own address comes without its socket. */
    if (record->head.flags == SLOT_OF_ARGUMENT) {
        uint16_t family;
        memcpy(&family, record->remote, sizeof family);
        ends = (struct socket_ends){family, SOCK_DGRAM, IPPROTO_UDP, .remote = ends.remote};
    }
    name_peer(&ends, &names->name);
    file->peer = add_name(names, &names->name);
}

void file_names_take_listener(struct file_names *names, const struct listener_record *record)
{
    table_intern(&names->server_ports, KEY_OF((uint16_t){(uint16_t)record->port}));
}
