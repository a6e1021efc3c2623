/*
 * What copies of a descriptor share, in any process: the flags of their open, and the position.
 * Only the latest are kept, and one that is still in use stays.
 */
#ifndef PROCESS_OPENINGS_H
#define PROCESS_OPENINGS_H

#include "process/call.h"

enum file_nature {
    NATURE_UNASKED,
    NATURE_SEEKABLE,
    NATURE_STREAM,
    NATURE_OTHER, /* A device or a folder. */
};

struct open_file {
    uint64_t id;
    struct optional position;
    uint32_t flags;
    uint32_t moves_in_flight; /* Calls that use the position, and have not returned. */
    bool is_contended;        /* Two of those overlap, so nobody knows which went first. */
    bool is_foreign;          /* It was open before, so unrecorded calls may move it. */
    bool is_recent;
    uint8_t nature; /* enum file_nature */
};

/* A zeroed one is empty. */
struct openings {
    struct open_file *all;
    uint64_t last_id;
};

void openings_deinit(struct openings *openings);

/* Returns its id. */
uint64_t openings_add(struct openings *openings, uint32_t flags, bool is_foreign);

/* NULL if it has been dropped, or the id is 0. */
struct open_file *openings_find(struct openings *openings, uint64_t id);

void openings_forget_positions(struct openings *openings);

/*
 * At the entry and the exit of a call that moves the position. The exit gives where the call began.
 * `end` is where it left the position, from there; or with `is_absolute`, from the file's start.
 */
void open_file_begin_move(struct open_file *file);
struct optional open_file_end_move(struct open_file *file, struct optional end, bool is_absolute);

/* By its name. With the `pid` of a process of this machine, and not 0, a path is looked at too. */
enum file_nature nature_of_file(struct slice name, int32_t pid);

#endif
