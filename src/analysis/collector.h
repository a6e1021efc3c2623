/* The event sink that builds a profile: it pairs calls, selects, filters and sums. */
#ifndef ANALYSIS_COLLECTOR_H
#define ANALYSIS_COLLECTOR_H

#include "analysis/filter.h"
#include "analysis/selection.h"
#include "analysis/series.h"
#include "analysis/symptoms.h"
#include "analysis/timeline.h"
#include "model/health.h"
#include "process/pairing.h"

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

/* The same within the current input, until it is known what was recorded. */
struct open_coverage {
    bool has_entries;
    bool has_exits;
    uint64_t without_entry;
    uint64_t without_exit;
    uint64_t estimable;
};

struct event_count {
    const struct event_type *type;
    uint64_t count;
    bool is_chosen;
};

struct collector {
    struct store *store;
    struct health *health;
    const struct selection *selection;
    struct filter *filter;

    /* Set these after collector_init to have them filled. */
    struct symptoms *symptoms;
    struct timeline *timeline;
    struct series *series;

    struct profile profile;
    struct profile rejected;     /* By activity: what is selected, and fails a filter. */
    struct profile copy_sources; /* With `symptoms`, by file: what copies read, if they go by their
                                    destinations. */
    struct pairing pairing;      /* Its `descriptors` is NULL unless files are asked for. */
    struct descriptors descriptors;
    string_id syscall_names[SYSCALL_LIMIT];
    struct coverage coverage[SYSCALL_LIMIT];
    struct open_coverage open_coverage[SYSCALL_LIMIT];

    struct event_count *census; /* By event type index. `type` is NULL for one without events. */
    size_t event_type_count;
    /* With the default selection, the event that is counted until the first I/O call appears. */
    const struct event_type *fallback_event;
    bool has_io;
    string_id command; /* That was recorded, if the first input says. */
    string_id folder;  /* That it started in; likewise. */

    /* Text does not say which events were recorded; perf.data does. */
    bool has_declarations;
    bool is_entry_declared[SYSCALL_LIMIT];

    uint64_t filtered_out;
    uint64_t selected_samples; /* Of events chosen by name, or of the stand-in. */
    bool has_times;
    bool lacks_pids; /* In some of what was selected. */
};

/* Borrows its arguments. `parts` is as in struct profile. */
void collector_init(struct collector *collector, struct store *store, struct health *health,
                    const struct selection *selection, struct filter *filter, unsigned parts);
void collector_deinit(struct collector *collector);

struct event_sink collector_sink(struct collector *collector);

/* 1 << weight, for each that the input gave for something selected. */
unsigned collector_given_weights(const struct collector *collector);

/* Call after each input. Calls never pair across inputs. */
void collector_end_input(struct collector *collector);

#endif
