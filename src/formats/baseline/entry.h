/* One member of a baseline's "stacks". */
#ifndef FORMATS_BASELINE_ENTRY_H
#define FORMATS_BASELINE_ENTRY_H

#include "formats/baseline/format.h"
#include "util/json.h"

/* Texts that it lacks are empty. They point into what it was read from. */
struct baseline_entry {
    struct slice syscall, event, comm, file, source_file, peer, stack;
    int32_t pid;
    struct sum sum; /* Only its weights, and `is_retry`. */
};

/* For a line as `export` writes it, with no escape in it: several times as fast as Jansson. */
bool entry_from_plain_line(struct slice line, struct baseline_entry *entry);

/* False if a member is of the wrong type. */
bool entry_from_json(json_t *object, struct baseline_entry *entry);

#endif
