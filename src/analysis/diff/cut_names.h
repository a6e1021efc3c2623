/* Matches the file names that the kernel cut with the whole ones that either input has. */
#ifndef ANALYSIS_DIFF_CUT_NAMES_H
#define ANALYSIS_DIFF_CUT_NAMES_H

#include "model/store.h"
#include "util/id_set.h"

/* The whole names that begin as a cut one does, and so cannot be told from it. */
struct prefix_matches {
    uint32_t count;
    string_id any;
    bool has_wanted;
    bool has_unwanted;
};

struct cut_names {
    const struct store *store;
    struct table beginnings; /* What the kernel kept -> struct prefix_matches */
    struct id_set lengths;   /* Of the keys of `beginnings`. */
    size_t longest;
    struct id_set whole_names;
};

void cut_names_init(struct cut_names *names, const struct store *store);
void cut_names_deinit(struct cut_names *names);

/* Give all names to the first, and then all to the second. Each ignores the other's kind. */
void cut_names_add_cut(struct cut_names *names, string_id name);
void cut_names_add_whole(struct cut_names *names, string_id name, bool is_wanted);

/* The whole name, if this one is cut and only one fits. Otherwise the same. */
string_id completed_name(const struct cut_names *names, string_id name);

/*
 * Whether the name cannot be told from a wanted one. `is_mixed` is set if others are like it too.
 */
bool shares_prefix_with_wanted(const struct cut_names *names, string_id name, bool *is_mixed);

#endif
