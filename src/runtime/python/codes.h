/* The code objects that a recorder has met, by their keys, and the frames in them. */
#ifndef RUNTIME_PYTHON_CODES_H
#define RUNTIME_PYTHON_CODES_H

#include "runtime/python/entry.h"
#include "stack/unwind/unwinder.h"
#include "util/id_set.h"

struct python_codes {
    struct unwinder *unwinder; /* Names go into its store, and frames into its raw stacks. */
    struct table by_key;       /* -> struct python_code */
    struct table line_tables;
    struct table frames; /* struct python_entry -> frame_id */
    uint64_t process_count;
    struct id_set interpreters; /* The numbers of their binaries. */
};

void python_codes_init(struct python_codes *codes, struct unwinder *unwinder);
void python_codes_deinit(struct python_codes *codes);

/* `object` is a copy of a string or bytes object, which is aligned and has its whole header. */
void python_codes_define(struct python_codes *codes, const struct python_layout *layout,
                         uint64_t key, int32_t first_line, enum code_text text,
                         struct slice object);

/* Whether all its texts have been defined. */
bool python_codes_have(const struct python_codes *codes, uint64_t key);

/* The raw frame for an entry whose code is known. */
frame_id python_frame_of(struct python_codes *codes, struct python_entry entry);

#endif
