/*
 * Follows the calls that open, copy and close descriptors, to name the file behind each.
 * Whatever is in doubt is forgotten: no name is better than a wrong one.
 *
 * A number is released at the entry of its close and taken at the exit of its open. The kernel
 * acts between the two, so this order holds even when threads race for one number.
 */
#ifndef PROCESS_DESCRIPTORS_H
#define PROCESS_DESCRIPTORS_H

#include "model/health.h"
#include "process/fd_sharing.h"
#include "process/openings.h"
#include "util/buffer.h"

enum {
    DOUBT_SLOTS = 1024
};

struct descriptors {
    struct store *store;
    struct fd_sharing sharing;
    struct openings openings;
    struct table natures; /* The id of a name -> uint8_t, an enum file_nature */
    struct naming_gaps *gaps;
    struct buffer text;

    bool sees_execs;
    bool is_live;    /* The program's files are on this machine. */
    bool sees_moves; /* Set it if every call that moves a descriptor's position is given. */

    /* A stamp counts up with each change. Names from before these stamps no longer hold. */
    uint64_t stamp;
    uint64_t all_doubted_at;
    uint64_t folders_doubted_at;
    uint64_t doubted_at[DOUBT_SLOTS]; /* By descriptor. */
};

void descriptors_init(struct descriptors *descriptors, struct store *store,
                      struct naming_gaps *gaps);
void descriptors_deinit(struct descriptors *descriptors);

/* The descriptor in a sample's field "fd". `descriptors` may be NULL if no name is needed. */
struct descriptor descriptor_in_fields(struct descriptors *descriptors,
                                       const struct sample *sample);

/* For each call, in this order. One without an entry is only finished. The path may be left out. */
void descriptors_enter(struct descriptors *descriptors, struct call *call);
void descriptors_read_path(struct descriptors *descriptors, struct call *call,
                           const struct sample *entry);
void descriptors_finish(struct descriptors *descriptors, struct call *call);

void descriptors_take_side_band(struct descriptors *descriptors, const struct side_band *side_band);

#endif
