/* What is known of a working folder. Threads share one apart from their descriptors: CLONE_FS. */
#ifndef PROCESS_WORKING_FOLDER_H
#define PROCESS_WORKING_FOLDER_H

#include <stdlib.h>

#include "model/store.h"
#include "util/memory.h"

struct working_folder {
    size_t users;
    string_id name; /* Empty for the one that the recording started in. */
    uint64_t stamp; /* When it was named. */
};

/* With one user. */
static inline struct working_folder *working_folder_create(string_id name, uint64_t stamp)
{
    struct working_folder *folder = must_malloc(sizeof *folder);
    *folder = (struct working_folder){1, name, stamp};
    return folder;
}

static inline void working_folder_release(struct working_folder *folder)
{
    if (folder && --folder->users == 0)
        free(folder);
}

#endif
