/* What to fix: the symptoms that one call site shows often enough to matter. */
#ifndef ANALYSIS_FINDINGS_H
#define ANALYSIS_FINDINGS_H

#include "analysis/site.h"
#include "analysis/summary.h"

struct finding;

struct rule {
    const char *name;
    const char *title;
    const char *fix;
    void (*explain)(struct buffer *out, const struct finding *finding);
    enum weight weight; /* The one in which a flame graph shows it best. */
    unsigned told_by;   /* 1 << symptom, for each whose finding on the same file says it all */
    uint64_t least_wasted;
    uint64_t least_wasted_on_one; /* A file with less at that site is left out. */
    uint64_t least_bytes;
    bool needs_majority; /* Of the site's calls of that kind. */
    bool is_for_each_peer;
    bool needs_writes;   /* To be recorded: it is waste only if nothing was changed. */
    bool needs_own_call; /* A runtime's buffers are not for its user to size. */
};

extern const struct rule finding_rules[SYMPTOM_COUNT];

struct finding {
    const struct rule *rule;
    uint32_t site; /* With the way through a library that the most wasteful row took. */
    uint64_t most_wasted;
    struct symptom_sums sums;
    string_id file; /* The one with most of its waste, or empty. */
    size_t file_count;
    uint32_t *rows; /* In the profile. */
    size_t row_count;
    size_t row_capacity;
    struct buffer evidence;
};

struct findings {
    struct finding *all; /* The costliest first. */
    size_t count;
};

/* The summary must have had `symptoms`. */
struct findings findings_create(const struct summary *summary, struct sites *sites);
void findings_deinit(struct findings *findings);

/* Appends its rule's title, and its time if that was measured. */
void add_finding_title(struct buffer *out, const struct finding *finding);

#endif
