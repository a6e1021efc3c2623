/*
 * Loads the eBPF object that is built into this program. The verifier's time is most of a
 * recording's start, so two threads each load half of its parts, over the same maps.
 */
#ifndef RECORD_BPF_OBJECT_H
#define RECORD_BPF_OBJECT_H

#include "record/recorder.h"

enum {
    MAX_PARTS_OF_OBJECT = 20,
    HALF_COUNT = 2,
};

/* A zeroed one is unloaded. */
struct loaded_object {
    struct bpf_object *halves[HALF_COUNT];
    struct bpf_program *parts[MAX_PARTS_OF_OBJECT]; /* Those that the settings need. */
    size_t part_count;
};

/* For a map that the object gives no size. A list ends with a NULL name. */
struct map_size {
    const char *name;
    uint32_t entries;
};

/* It fails with the cause and the remedy. Unload it even then. */
bool object_load(struct loaded_object *object, const struct map_size *sizes,
                 const struct record_settings *settings, struct error *error);
void object_unload(struct loaded_object *object);

int object_map_fd(const struct loaded_object *object, const char *name);

/* NULL if it is not needed. */
struct bpf_program *object_part(const struct loaded_object *object, const char *name);

#endif
