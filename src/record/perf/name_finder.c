#include "record/perf/name_finder.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>

#include "record/procfs.h"

enum {
    FREE_NUMBERS_NOTED = 64 /* Enough to deduce the numbers of most pipes. */
};

struct name_search {
    uint64_t offset;
    struct thread_ids thread;
    int32_t fd;
    struct buffer name; /* Empty until it has been read. */
};

void name_finder_init(struct name_finder *finder, struct sender *sender)
{
    *finder = (struct name_finder){.sender = sender, .has_procfs = procfs_is_ours()};
}

static void drop_search(struct name_finder *finder, size_t index)
{
    buffer_deinit(&finder->searches[index].name);
    finder->searches[index] = finder->searches[--finder->count];
}

/* UNKNOWN_ID stands for any process. */
static void cancel(struct name_finder *finder, int32_t pid, int64_t first_fd, int64_t last_fd)
{
    bool is_for_all = pid == UNKNOWN_ID || finder->shares_across_processes;
    for (size_t i = finder->count; i--;) {
        const struct name_search *search = &finder->searches[i];
        if ((is_for_all || search->thread.pid == pid) && search->fd >= first_fd &&
            search->fd <= last_fd)
            drop_search(finder, i);
    }
}

void name_finder_deinit(struct name_finder *finder)
{
    cancel(finder, UNKNOWN_ID, INT32_MIN, INT32_MAX);
    free(finder->searches);
}

/* The kernel cuts a long name, and puts a dot for each byte that is a control in Latin-1. */
bool is_doubtful_name(struct slice name)
{
    for (size_t i = 0; i < name.size; i++)
        if ((uint8_t)name.data[i] > '~')
            return true;
    return name.size == 0 || slice_ends(name, "...");
}

void name_finder_ask(struct name_finder *finder, uint64_t offset, struct thread_ids thread,
                     int32_t fd)
{
    if (!finder->has_procfs)
        return;
    RESERVE(finder->searches, finder->capacity, finder->count + 1);
    finder->searches[finder->count++] = (struct name_search){offset, thread, fd, {0}};
}

struct fd_listing {
    struct name_finder *finder;
    struct thread_ids thread;
    uint64_t open_numbers; /* A bit for each of the first FREE_NUMBERS_NOTED. */
};

static uint64_t add_descriptor(const struct fd_listing *listing, int32_t fd,
                               enum inherited_state state, uint32_t flags)
{
    return sender_add_descriptor(listing->finder->sender, listing->thread, fd, state, flags);
}

static void add_open_descriptor(void *context, int32_t fd)
{
    struct fd_listing *listing = context;
    uint32_t flags = procfs_descriptor_flags(listing->thread.tid, fd);
    uint64_t offset = add_descriptor(
        listing, fd, flags & O_CLOEXEC ? INHERITED_UNTIL_EXEC : INHERITED_FOR_GOOD, flags);
    name_finder_ask(listing->finder, offset, listing->thread, fd);
    if (fd < FREE_NUMBERS_NOTED)
        listing->open_numbers |= UINT64_C(1) << fd;
}

void name_finder_list_descriptors(struct name_finder *finder, struct thread_ids thread,
                                  bool is_still)
{
    struct fd_listing listing = {finder, thread, 0};
    size_t first = finder->count;
    name_finder_ask(finder, add_descriptor(&listing, AT_FDCWD, INHERITED_FOR_GOOD, 0), thread,
                    AT_FDCWD);
    if (finder->has_procfs)
        procfs_list(thread.tid, "fd", add_open_descriptor, &listing);
    for (int32_t fd = 0; is_still && listing.open_numbers && fd < FREE_NUMBERS_NOTED; fd++)
        if (!(listing.open_numbers >> fd & 1))
            add_descriptor(&listing, fd, INHERITED_FREE, 0);
    for (size_t i = first; i < finder->count; i++)
        procfs_name_descriptor(thread, finder->searches[i].fd, &finder->searches[i].name);
}

void name_finder_watch_entry(struct name_finder *finder, const struct sample *sample)
{
    const struct syscall *syscall = sample->syscall;
    const uint64_t *args = sample->args;
    int32_t pid = sample->origin.pid;
    if (syscall->effect == EFFECT_CLOSE)
        cancel(finder, pid, (uint32_t)args[0], (uint32_t)args[0]);
    else if (syscall->effect == EFFECT_CLOSE_RANGE)
        cancel(finder, pid, (uint32_t)args[0], (uint32_t)args[1]);
    else if (syscall->effect == EFFECT_DUP && syscall->target_arg != NO_ARG)
        cancel(finder, pid, (uint32_t)args[syscall->target_arg],
               (uint32_t)args[syscall->target_arg]);
    else if (syscall->effect == EFFECT_CHDIR)
        cancel(finder, pid, AT_FDCWD, AT_FDCWD);
    else if (syscall->effect == EFFECT_EXEC || syscall->effect == EFFECT_UNSHARE)
        cancel(finder, pid, INT32_MIN, INT32_MAX);
    else if (syscall->effect == EFFECT_CLONE && syscall->flags_arg >= 0)
        finder->shares_across_processes |= args[syscall->flags_arg] & (CLONE_FILES | CLONE_FS) &&
                                           !(args[syscall->flags_arg] & CLONE_THREAD);
}

void name_finder_watch_side_band(struct name_finder *finder, const struct side_band *side_band)
{
    if (side_band->kind == SIDE_BAND_GAP)
        cancel(finder, UNKNOWN_ID, INT32_MIN, INT32_MAX);
    else if (side_band->kind == SIDE_BAND_EXEC)
        cancel(finder, side_band->thread.pid, INT32_MIN, INT32_MAX);
}

uint64_t name_finder_end_round(struct name_finder *finder)
{
    uint64_t first_kept = UINT64_MAX;
    for (size_t i = finder->count; i--;) {
        struct name_search *search = &finder->searches[i];
        bool is_confirmed = search->name.size;
        if (is_confirmed)
            sender_set_path(finder->sender, search->offset, buffer_slice(&search->name));
        else
            procfs_name_descriptor(search->thread, search->fd, &search->name);

        if (is_confirmed || search->name.size == 0)
            drop_search(finder, i);
        else if (search->offset < first_kept)
            first_kept = search->offset;
    }
    return first_kept;
}
