#include "process/openings.h"

#include <stdlib.h>

#include "process/path.h"

enum {
    OPENING_SLOTS = 1 << 16
};

void openings_deinit(struct openings *openings)
{
    free(openings->all);
}

uint64_t openings_add(struct openings *openings, uint32_t flags, bool is_foreign)
{
    if (!openings->all)
        openings->all = must_calloc(OPENING_SLOTS, sizeof *openings->all);
    struct open_file *slot;
    while ((slot = &openings->all[++openings->last_id % OPENING_SLOTS])->is_recent)
        slot->is_recent = false;
    *slot =
        (struct open_file){openings->last_id, known_if(true, 0), flags, .is_foreign = is_foreign};
    return slot->id;
}

struct open_file *openings_find(struct openings *openings, uint64_t id)
{
    struct open_file *slot = id ? &openings->all[id % OPENING_SLOTS] : NULL;
    if (!slot || slot->id != id)
        return NULL;
    slot->is_recent = true;
    return slot;
}

void openings_forget_positions(struct openings *openings)
{
    for (size_t i = 0; i <= openings->last_id && i < OPENING_SLOTS && openings->all; i++)
        openings->all[i].position = (struct optional){0};
}

void open_file_begin_move(struct open_file *file)
{
    file->is_contended |= file->moves_in_flight++ > 0;
}

struct optional open_file_end_move(struct open_file *file, struct optional end, bool is_absolute)
{
    struct optional start =
        known_if(file->position.is_known && !file->is_contended, file->position.value);
    /* Distances add up alike in any order. */
    file->position = is_absolute ? known_if(end.is_known && !file->is_contended, end.value)
                                 : known_if(end.is_known && file->position.is_known,
                                            (int64_t)saturating_add((uint64_t)file->position.value,
                                                                    (uint64_t)end.value));
    file->moves_in_flight -= file->moves_in_flight > 0;
    file->is_contended &= file->moves_in_flight > 0;
    return start;
}

enum file_nature nature_of_file(struct slice name, int32_t pid)
{
    static const char *const seekable[] = {"[memfd]", "[tmpfile]"};
    static const char *const terminals[] = {"/dev/tty", "/dev/pts/", "/dev/ptmx", "/dev/std"};
    if (SLICE_ANY(slice_is, name, seekable))
        return NATURE_SEEKABLE;
    if (!name.size || slice_starts(name, "[fd "))
        return NATURE_OTHER;
    if ((slice_starts(name, "[") && !slice_find_char(name, '/')) ||
        SLICE_ANY(slice_starts, name, terminals))
        return NATURE_STREAM;
    /* One that has been removed since is most likely a plain file. */
    mode_t mode = pid && slice_starts(name, "/") ? status_of_path(name, pid).st_mode : 0;
    if (S_ISFIFO(mode) || S_ISSOCK(mode))
        return NATURE_STREAM;
    return S_ISCHR(mode) || S_ISDIR(mode) ? NATURE_OTHER : NATURE_SEEKABLE;
}
