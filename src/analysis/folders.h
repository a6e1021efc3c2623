/*
 * Groups files by folder. One whose calls are spread over many subfolders stands for all of those,
 * so that a walk through a tree is one line.
 */
#ifndef ANALYSIS_FOLDERS_H
#define ANALYSIS_FOLDERS_H

#include "analysis/profile.h"

struct folders {
    struct table nodes; /* A folder's name -> struct folder_node */
};

struct folder_group {
    struct slice name; /* Empty if the file is in no folder. Valid until deinit. */
    bool has_subfolders;
};

void folders_init(struct folders *folders, const struct profile *profile,
                  const struct store *store);
void folders_deinit(struct folders *folders);

/* For a file of the profile. */
struct folder_group group_of_file(const struct folders *folders, struct slice file);

#endif
