/* Matches globs against file names of which a part, or all, may be unknown. */
#ifndef ANALYSIS_FILE_GLOB_H
#define ANALYSIS_FILE_GLOB_H

#include "analysis/match.h"
#include "util/slice.h"

/* By the path or its base name. A NUL must follow `name`, which is empty if it was not seen. */
struct match match_file_glob(const char *glob, struct slice name);

/* Whether it stands for a descriptor of which nothing is known, as "[fd 7]" does. */
static inline bool is_unnamed_file(struct slice name)
{
    return name.size == 0 || (slice_starts(name, "[fd ") && !slice_find_char(name, '/'));
}

#endif
