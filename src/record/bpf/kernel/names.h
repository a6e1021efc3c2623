/* Names files from the kernel's own tables. A slot's name is sent again only if it may differ. */
#ifndef RECORD_BPF_KERNEL_NAMES_H
#define RECORD_BPF_KERNEL_NAMES_H

#include <asm-generic/errno-base.h>
#include <linux/magic.h>
#include <linux/stat.h>

#include "record/bpf/kernel/peers.h"

enum {
    OPEN_NAMELESS = 0x400000, /* O_TMPFILE, less O_DIRECTORY. */
    PART_SIZE = 1024,         /* FUSE allows more than NAME_MAX. */
    MAX_PARTS = 1 << 16,
};

/* One program may interrupt another, so each has its own draft. */
enum drafter {
    DRAFTER_ENTRY,
    DRAFTER_EXIT,
    DRAFTER_EXEC,
    DRAFTER_FAULT,
    DRAFTER_SUBMISSION,
    DRAFTER_COMPLETION,
    DRAFTER_COUNT,
};

struct name_draft {
    struct place at;
    struct place root;
    uint64_t size;
    uint32_t has_failed;
    uint32_t is_whole;
    struct name_record record;
    char text[PATH_PIECE_SIZE + PART_SIZE];
};

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, DRAFTER_COUNT);
    __type(key, uint32_t);
    __type(value, struct name_draft);
} drafts SEC(".maps");

static __always_inline struct file *file_at(const struct task_struct *task, int32_t fd)
{
    const struct fdtable *table = task->files->fdt;
    return (uint32_t)fd < table->max_fds ? as_pointer(kernel_word(table->fd + (uint32_t)fd)) : NULL;
}

static __always_inline struct place place_at(const struct path___kernel *path)
{
    struct place place;
    bpf_probe_read_kernel(&place, sizeof place, path);
    return place;
}

static __always_inline struct opening opening_of(const struct file *file)
{
    return (struct opening){(uint64_t)file, file ? READ(file, f_inode, i_ino) : 0};
}

static __always_inline const struct mount *mount_around(const struct vfsmount *inner)
{
    return as_pointer((uint64_t)inner - bpf_core_field_offset(struct mount, mnt));
}

static __always_inline bool is_pseudo(struct place place)
{
    return READ(place.dentry, d_parent) == place.dentry &&
           READ(place.mount, mnt_root) != place.dentry;
}

/* Call it before the process can change them, or hand them on. */
GLOBAL int note_streams(struct process_mark *mark)
{
    if (!mark || mark->has_streams)
        return 0;
    for (int fd = 0; fd < STREAM_COUNT; fd++)
        mark->streams[fd] = opening_of(file_at(bpf_get_current_task_btf(), fd));
    mark->has_streams = true;
    return 0;
}

static __always_inline uint8_t streams_that_were(struct opening opening)
{
    const struct process_mark *mark = mark_of(bpf_get_current_task_btf());
    uint8_t streams = 0;
    for (int fd = 0; mark && fd < STREAM_COUNT; fd++)
        if (mark->streams[fd].address == opening.address &&
            mark->streams[fd].inode == opening.inode)
            streams |= (uint8_t)(1 << fd);
    return streams;
}

static __always_inline void begin_draft(struct name_draft *draft, int32_t tid, uint32_t slot)
{
    draft->size = 0;
    draft->has_failed = draft->is_whole = false;
    __builtin_memset(&draft->record, 0, sizeof draft->record);
    draft->record.head = head_of(RECORD_NAME, tid);
    draft->record.slot = (uint8_t)slot;
    draft->record.head.flags = NAME_IS_FIRST_PIECE;
}

static __always_inline void send_piece(struct name_draft *draft)
{
    uint64_t size = opaque(draft->size);
    draft->has_failed |=
        size > sizeof draft->text || !send(&draft->record, sizeof draft->record + size);
    draft->record.head.flags &= (uint8_t)~NAME_IS_FIRST_PIECE;
    draft->size = 0;
}

static __always_inline bool finish_draft(struct name_draft *draft)
{
    draft->record.head.flags |= NAME_IS_LAST_PIECE | (draft->is_whole ? 0 : NAME_IS_UNREADABLE);
    send_piece(draft);
    return !draft->has_failed;
}

static __always_inline bool add_part(struct name_draft *draft, const struct dentry *dentry)
{
    if (draft->size > PATH_PIECE_SIZE)
        send_piece(draft);
    uint64_t used = opaque(draft->size);
    long size = used > PATH_PIECE_SIZE ? 0
                                       : bpf_probe_read_kernel_str(draft->text + used, PART_SIZE,
                                                                   READ(dentry, d_name.name));
    draft->size += size > 0 ? (uint64_t)size : 0;
    return size > 0;
}

/* Takes one step toward the process's root, or else toward the top of the mounts. */
static long climb(uint32_t step, struct name_draft *const *context)
{
    (void)step;
    struct name_draft *draft = *context;
    struct place at = draft->at;
    if (at.dentry == draft->root.dentry && at.mount == draft->root.mount)
        return draft->is_whole = true, 1;
    if (at.dentry == READ(at.mount, mnt_root)) {
        const struct mount *mount = mount_around(at.mount);
        const struct mount *parent = READ(mount, mnt_parent);
        if (parent == mount)
            return draft->is_whole = true, 1;
        draft->at.dentry = READ(mount, mnt_mountpoint);
        draft->at.mount = as_pointer((uint64_t)parent + bpf_core_field_offset(struct mount, mnt));
        return 0;
    }
    draft->at.dentry = READ(at.dentry, d_parent);
    return draft->at.dentry == at.dentry || !add_part(draft, at.dentry);
}

/* Returns an enum file_kind. */
GLOBAL int kind_of_file(uint64_t address, uint32_t pseudo_system)
{
    enum {
        MINOR_BITS = 20,
        TTY_MAJOR = 4,
        TTY_AUX_MAJOR = 5,
        FIRST_PTY_MAJOR = 136,
        PTY_MAJORS = 8,
    };
    const struct inode *inode = READ((const struct file *)as_pointer(address), f_inode);
    uint32_t mode = READ(inode, i_mode);
    uint32_t major = READ(inode, i_rdev) >> MINOR_BITS;
    if (pseudo_system == SOCKFS_MAGIC)
        return KIND_SOCKET;
    if (S_ISFIFO(mode) || (pseudo_system && pseudo_system != TMPFS_MAGIC) ||
        (S_ISCHR(mode) &&
         (major == TTY_MAJOR || major == TTY_AUX_MAJOR || major - FIRST_PTY_MAJOR < PTY_MAJORS)))
        return KIND_STREAM;
    return S_ISREG(mode) || S_ISBLK(mode) ? KIND_SEEKABLE : KIND_OTHER;
}

/* Apart from its caller, because the frames of a chain of calls must fit in 512 bytes together. */
GLOBAL int draft_if_pseudo(const struct name_source *source, uint32_t drafter)
{
    struct name_draft *draft = element(&drafts, drafter);
    if (!draft || !source || !draft->at.dentry || !is_pseudo(draft->at))
        return false;
    draft->record.head.flags |= NAME_IS_PSEUDO;
    draft->record.file_system = (uint32_t)READ(draft->at.dentry, d_sb, s_magic);
    draft->record.streams = streams_that_were(source->opening);
    draft->is_whole = add_part(draft, draft->at.dentry);
    return true;
}

/* Sets the source's `kind`. */
GLOBAL int send_name(int32_t tid, uint32_t slot, struct name_source *source, uint32_t drafter)
{
    struct name_draft *draft = element(&drafts, drafter);
    if (!draft || !source)
        return false;
    begin_draft(draft, tid, slot);
    const struct file *file = as_pointer(source->opening.address);
    draft->at = (struct place){as_pointer(source->mount), as_pointer(source->dentry)};
    draft->record.opening = source->opening;
    draft->record.fd = (int32_t)source->fd;
    if (file && READ(file, f_flags) & OPEN_NAMELESS)
        draft->record.head.flags |= NAME_IS_TMPFILE;
    if (!draft_if_pseudo(source, drafter) && draft->at.dentry) {
        bpf_probe_read_kernel(&draft->root, sizeof draft->root,
                              &bpf_get_current_task_btf()->fs->root);
        struct name_draft *context = draft;
        bpf_loop(MAX_PARTS, climb, &context, 0);
        draft->record.top = mix(mix(0, (uint64_t)draft->at.mount), (uint64_t)draft->at.dentry);
    }
    source->kind = file ? (uint32_t)kind_of_file(source->opening.address, draft->record.file_system)
                        : KIND_OTHER;
    draft->record.kind = (uint8_t)source->kind;
    return finish_draft(draft);
}

static __always_inline bool is_same_source(const struct name_source *a, const struct name_source *b)
{
    return !((a->opening.address ^ b->opening.address) | (a->opening.inode ^ b->opening.inode) |
             (a->mount ^ b->mount) | (a->dentry ^ b->dentry) | (a->name_hash ^ b->name_hash) |
             (a->operations ^ b->operations) | (a->renames ^ b->renames) |
             (uint64_t)(a->fd ^ b->fd));
}

static __always_inline uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* Without casts, one read of several members costs little more than that of one. */
static __always_inline struct place read_file(uint64_t copy[FILE_COPY_WORDS],
                                              const struct file *file, struct name_source *source)
{
    uint64_t path = bpf_core_field_offset(struct file, f_path) / sizeof *copy;
    uint64_t inode = bpf_core_field_offset(struct file, f_inode) / sizeof *copy;
    uint64_t operations = bpf_core_field_offset(struct file, f_op) / sizeof *copy;
    uint64_t flags = bpf_core_field_offset(struct file, f_flags) / sizeof *copy;
    uint64_t position = bpf_core_field_offset(struct file, f_pos) / sizeof *copy;
    uint64_t last = larger(larger(path + 1, larger(inode, operations)), larger(flags, position));
    const uint64_t *words = (const void *)file;
    if (word_type) {
        copy[path] = kernel_word(words + path);
        copy[path + 1] = kernel_word(words + path + 1);
        copy[inode] = kernel_word(words + inode);
        copy[operations] = kernel_word(words + operations);
        copy[flags] = kernel_word(words + flags);
        copy[position] = kernel_word(words + position);
    } else {
        bpf_probe_read_kernel(copy, (uint32_t)((last + 1) * sizeof *copy), file);
    }
    const struct inode *its_inode = as_pointer(copy[inode]);
    source->opening = (struct opening){(uint64_t)file, kernel_word(&its_inode->i_ino)};
    source->operations = copy[operations];
    return (struct place){as_pointer(copy[path]), as_pointer(copy[path + 1])};
}

/* As a process sees it. On overlayfs, a memory area holds the file of a hidden layer. */
static __always_inline struct place visible_place(const struct file *file)
{
    struct place place = place_at(&file->f_path);
    const struct backing_file *backing = (const void *)file;
    if (bpf_core_field_exists(backing->user_path) && !is_pseudo(place) &&
        (long)READ(mount_around(place.mount), mnt_ns) == -EINVAL)
        return place_at(&backing->user_path);
    return place;
}

/*
 * Sees to it that the slot has the name of a file, or with none and WORKING_FOLDER, of that. It
 * leaves what read_file copies in the thread's `file_copy`, and returns its enum file_kind.
 */
GLOBAL int name_file(struct thread_state *thread, uint32_t slot, uint64_t address, int32_t fd,
                     uint32_t drafter)
{
    const struct epochs *epochs = the_epochs();
    uint64_t index = opaque(slot);
    if (!thread || !epochs || index >= NAME_SLOTS)
        return KIND_OTHER;
    const struct file *file = as_pointer(address);
    struct name_source source = {
        .renames = epochs->renames + 1, .fd = fd, .connects = (uint32_t)epochs->connects};
    struct place place = {0};
    if (file)
        place = read_file(thread->file_copy, file, &source);
    else if (fd == WORKING_FOLDER && slot >= SLOT_OF_SOURCE)
        place = place_at(&bpf_get_current_task_btf()->fs->pwd);
    if (file && slot == SLOT_OF_MAPPED)
        place = visible_place(file);
    source.mount = (uint64_t)place.mount;
    source.dentry = (uint64_t)place.dentry;
    source.name_hash = place.dentry ? kernel_word(&place.dentry->d_name.hash_len) : 0;

    struct name_source *known = &thread->names[index];
    if (is_same_source(known, &source) &&
        (known->kind < KIND_SOCKET || known->connects == source.connects))
        return (int)known->kind;
    *known = source;
    if (!send_name(thread->tid, slot, known, drafter) ||
        (known->kind == KIND_SOCKET && !send_peer(thread, known, slot))) {
        known->renames = 0;
        thread->is_spoiled = true;
    }
    return (int)known->kind;
}

static __always_inline int name_descriptor(struct thread_state *thread, uint32_t slot, int32_t fd,
                                           uint32_t drafter)
{
    return name_file(thread, slot, (uint64_t)file_at(bpf_get_current_task_btf(), fd), fd, drafter);
}

/* After an exec, the thread may have another id. */
static __always_inline void forget_names(struct thread_state *thread)
{
    thread->tid = 0;
    for (int slot = 0; slot < NAME_SLOTS; slot++)
        thread->names[slot].renames = 0;
}

/* When the kernel has brought its page in. `fd` is that of its folder, which has been named. */
GLOBAL int send_path_argument(int32_t tid, uint64_t address, uint32_t slot, int32_t fd,
                              uint32_t drafter)
{
    struct name_draft *draft = element(&drafts, drafter);
    if (!draft)
        return false;
    begin_draft(draft, tid, slot);
    long size = bpf_probe_read_user_str(draft->text, sizeof draft->text, as_pointer(address));
    draft->record.fd = fd;
    draft->is_whole = size > 0;
    draft->size = size > 0 ? (uint64_t)size - 1 : 0;
    return finish_draft(draft);
}

#endif
