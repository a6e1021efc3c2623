/* All that was gathered from the inputs. A collector fills it, and all else only reads it. */
#ifndef ANALYSIS_SUMMARY_H
#define ANALYSIS_SUMMARY_H

#include "analysis/breakdowns.h"
#include "analysis/filter.h"
#include "analysis/selection.h"
#include "analysis/series.h"
#include "analysis/sizes.h"
#include "analysis/symptoms/symptoms.h"
#include "analysis/timeline.h"
#include "analysis/unsure.h"
#include "util/id_set.h"

/* How well the selected calls of one syscall could be weighed, over all inputs. */
struct coverage {
    uint64_t calls;
    uint64_t weighed;      /* The input gave their weight. */
    uint64_t estimated;    /* Their bytes are those requested. */
    uint64_t exits_absent; /* From inputs that have no exit of this syscall at all. */
    uint64_t entries_absent;
    uint64_t unpaired; /* From inputs that have both. */
    unsigned given;    /* 1 << weight, for each that some call gave */
};

struct event_count {
    const struct event_type *type; /* NULL for a type that has no samples. */
    uint64_t count;
    bool is_chosen;
};

struct summary {
    struct store *store;
    struct health *health;
    const struct selection *selection;
    struct filter *filter;

    struct profile profile;
    struct profile rejected; /* By activity: what is selected, and fails a filter. */
    /* With `symptoms`, by file: what was read by the copies that go by their destinations. */
    struct profile copy_sources;
    struct unsure unsure;
    struct scope scope;    /* What the inputs were exported with. */
    struct table residues; /* struct profile_key -> int32_t: what rounding its weight has left */

    /* Set these after summary_init to have them filled. */
    struct symptoms *symptoms;
    struct timeline *timeline;
    struct series *series;
    struct breakdowns *breakdowns;
    struct sizes *sizes;

    struct coverage coverage[SYSCALL_LIMIT];
    struct event_count *events; /* By the index of the type. */
    size_t event_type_count;
    /* With the default selection, the first event: it is counted unless there is any I/O. */
    const struct event_type *fallback_event;
    string_id command; /* The recorded command line, if the first input says. */
    string_id folder;  /* Its working folder, if the first input says. */

    /* Text does not say which events were recorded; perf.data does. */
    bool has_declarations;
    bool is_entry_declared[SYSCALL_LIMIT];
    struct id_set declared_events; /* The names of those that are chosen. */

    struct id_set truncated; /* The stacks that health counts as such. */
    uint64_t filtered_out;
    uint64_t selected_samples; /* Of events chosen by name, or of the fallback. */
    bool has_io;
    bool has_first_version; /* An input is of format version 1. */
    bool has_times;
    bool starts_after_interval; /* On its own clock, so `--time +A,+B` was probably meant. */
    bool lacks_pids;            /* In some of what was selected. */
};

/* Borrows its arguments. `parts` is as in struct profile. */
void summary_init(struct summary *summary, struct store *store, struct health *health,
                  const struct selection *selection, struct filter *filter, unsigned parts);
void summary_deinit(struct summary *summary);

/* After the last input, this frees what is needed only to add to it. */
void summary_close(struct summary *summary);

/* 1 << weight, for each that the input gave for something selected. */
unsigned summary_given_weights(const struct summary *summary);

static inline bool summary_is_folded(const struct summary *summary)
{
    return summary->fallback_event && summary->fallback_event->is_folded;
}

static inline bool has_disk_proof(const struct summary *summary)
{
    return summary->health->disk.charged || summary_given_weights(summary) & 1U << WEIGHT_DISK;
}

static inline bool summary_needs_files(const struct summary *summary)
{
    return summary->filter->glob_uses || summary->filter->has_peer_globs ||
           profile_keeps(&summary->profile, PART_FILE);
}

#endif
