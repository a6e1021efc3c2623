/* Turns frames into the names that outputs show and filters match. Each is named once. */
#ifndef STACK_FRAME_NAME_H
#define STACK_FRAME_NAME_H

#include "model/store.h"
#include "util/buffer.h"

/* A zeroed one gives the defaults. */
struct naming {
    bool keep_mangled;
    bool hide_inlined;
    bool show_lines;
    bool show_addresses; /* Of frames without a symbol. */
    bool mark_kernel;
    bool mark_jit;
    const struct app_pattern *app; /* For layer_of_frame; or NULL. */
};

struct frame_namer {
    const struct store *store;
    struct naming naming;
    struct slice *names; /* By frame id; data is NULL until asked for. */
    size_t name_count;
    struct arena memory;
    struct buffer name, symbol;
    frame_id *shown;
    size_t shown_capacity;
};

void frame_namer_init(struct frame_namer *namer, const struct store *store, struct naming naming);
void frame_namer_deinit(struct frame_namer *namer);

/* The slow half of frame_name. */
struct slice name_new_frame(struct frame_namer *namer, frame_id id);

/*
 * The frame as parts of a folded line, valid until deinit. A Java frame with inlined methods
 * gives several parts, outermost first and joined by ';'.
 */
static inline struct slice frame_name(struct frame_namer *namer, frame_id id)
{
    bool is_named = id < namer->name_count && namer->names[id].data;
    return is_named ? namer->names[id] : name_new_frame(namer, id);
}

/* As frame_name, if that is the frame's symbol as it is, like a C identifier; else perhaps empty.
 */
struct slice plain_frame_name(const struct frame_namer *namer, frame_id id);

/* As frame_name, for a caller that asks once. Valid until the namer's next use. */
struct slice passing_frame_name(struct frame_namer *namer, frame_id id);

/* The frames of a stack that are to be shown. Valid until the next call. */
struct stack shown_frames(struct frame_namer *namer, stack_id id);

/* The other way round: a frame that is shown as `name`, which is one part of a line. */
frame_id frame_of_shown_name(struct store *store, struct slice name, uint32_t flags);

#endif
