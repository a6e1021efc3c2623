/* Works out what of two inputs can be compared at all, and how. */
#ifndef ANALYSIS_DIFF_COMMON_GROUND_H
#define ANALYSIS_DIFF_COMMON_GROUND_H

#include "analysis/diff/limits.h"
#include "analysis/site.h"
#include "analysis/summary.h"
#include "model/notes.h"

enum side_name {
    BASE,
    NEW,
    SIDE_COUNT,
};

static inline enum side_name other_side(enum side_name side)
{
    return side == BASE ? NEW : BASE;
}

/* An input, read with DIGEST_PARTS, the default selection, and no filter on names. */
struct side {
    const char *name;
    const struct summary *summary;
    struct sites *sites;
};

struct diff_job {
    struct side sides[SIDE_COUNT];
    const struct selection *selection;
    struct filter *filter; /* Not yet started. It is applied to names without their noise. */
    const char *folder;    /* Where a baseline's relative names are also taken to be; or "". */
    struct naming naming;
    struct limits limits;
};

struct syscall_ground {
    bool is_compared;
    bool is_doubtful;  /* One side has it, and the other does not say whether it was recorded. */
    enum weight bytes; /* The weight that stands for bytes; NO_WEIGHT if none can. */
    bool knows_retries;
    bool knows_requested;
};

struct common_ground {
    /* With samples or folded stacks there is one sum, and no families. */
    bool is_one_sum;
    enum weight only_weight;
    bool knows_files;    /* Both follow descriptors, so calls can be set apart by their file. */
    bool asks_for_files; /* --file was given, here or to an export. */
    /* NEW's I/O may have moved to these, which are not compared: then nothing has improved. */
    bool lacks_requests;
    bool hides_scripts;   /* One side has their frames, and the other only those of interpreters. */
    bool has_first_sites; /* A side is of format version 1, where a library can be a site. */
    uint64_t ungated_bytes; /* The growth of page faults. */
    struct syscall_ground syscalls[SYSCALL_LIMIT];
};

/* Says in `notes` what it narrowed, and fails if the inputs are too unlike. */
bool find_common_ground(struct common_ground *ground, const struct diff_job *job,
                        struct notes *notes, struct error *error);

/* Appends the names of the doubtful syscalls. */
void list_doubtful(struct buffer *out, const struct common_ground *ground);

#endif
