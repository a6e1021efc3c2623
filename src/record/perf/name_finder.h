/*
 * Finds in /proc the names that events lack: those that the kernel cut or did not copy, and those
 * of descriptors that were open before the recording.
 *
 * /proc shows the present, and by then the number may belong to another file. But a close is in the
 * rings before it takes effect. So a name is read after one round of draining, and is used only if
 * the next round has nothing that released its descriptor. Its event is kept back until then.
 */
#ifndef RECORD_PERF_NAME_FINDER_H
#define RECORD_PERF_NAME_FINDER_H

#include "record/sender.h"

struct name_finder {
    struct sender *sender;
    struct name_search *searches;
    size_t count;
    size_t capacity;
    bool has_procfs;
    bool shares_across_processes; /* A process was cloned with CLONE_FILES or CLONE_FS. */
};

void name_finder_init(struct name_finder *finder, struct sender *sender);
void name_finder_deinit(struct name_finder *finder);

/* Whether a name that the kernel copied may differ from the real one. */
bool is_doubtful_name(struct slice name);

/* Asks for the `path` of the event at an offset in the sender. AT_FDCWD is the working folder. */
void name_finder_ask(struct name_finder *finder, uint64_t offset, struct thread_ids thread,
                     int32_t fd);

/*
 * Adds events for the working folder and the descriptors, and reads their names for the next round
 * to confirm. Free ones only if it is standing still.
 */
void name_finder_list_descriptors(struct name_finder *finder, struct thread_ids thread,
                                  bool is_still);

/* These must see every syscall's entry, and all of the side band. */
void name_finder_watch_entry(struct name_finder *finder, const struct sample *sample);
void name_finder_watch_side_band(struct name_finder *finder, const struct side_band *side_band);

/* Call after each round. Returns the offset of the first event that must still be kept back. */
uint64_t name_finder_end_round(struct name_finder *finder);

#endif
