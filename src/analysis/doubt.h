/*
 * Every reason why a sum may be wrong, each with its bound, its words and its remedy. The health
 * line, the page, --strict and the gate all judge by these, and by nothing else.
 *
 * To add a cause, give it a row in doubt.c, and raise it where it is found.
 */
#ifndef ANALYSIS_DOUBT_H
#define ANALYSIS_DOUBT_H

#include "model/family.h"
#include "model/health.h"
#include "model/weight.h"
#include "util/json.h"

/* In the order in which they are told. */
enum cause {
    CAUSE_COUNTED,
    CAUSE_UNSAMPLED,
    CAUSE_RECORDER_LOSS,
    CAUSE_PERF_LOSS,
    CAUSE_UNCOUNTED_LOSS,
    CAUSE_COMPAT,
    CAUSE_SETUID,
    CAUSE_UNSEEN_REQUESTS,
    CAUSE_UNANSWERED,
    CAUSE_UNSEEN_MAPPED,
    CAUSE_UNEXPLAINED_DISK,
    CAUSE_DAMAGE,
    CAUSE_DAMAGED_SUMS,
    CAUSE_OPEN_END,
    CAUSE_SIGNAL,
    CAUSE_EXIT_STATUS,
    CAUSE_STOPPED,
    CAUSE_TIME_LIMIT,
    CAUSE_INTERRUPTED,
    CAUSE_OUTLIVED,
    CAUSE_UNFOLLOWED,
    CAUSE_UNSEEN_FILES,
    CAUSE_UNSEEN_CALLERS,
    CAUSE_UNSEEN_FUNCTIONS,
    CAUSE_UNSEEN_FIELDS,
    CAUSE_UNSEEN_AT_EXPORT,
    CAUSE_NOT_SET_APART,
    CAUSE_ROUNDED,
    CAUSE_SATURATED,
    CAUSE_COUNT,
};

enum bound {
    BOUND_EVENTS,  /* So many events are missing. */
    BOUND_WEIGHTS, /* Its margins say how much. */
    BOUND_BELOW,   /* Any amount may be missing. */
    BOUND_NONE,    /* The sums may be too low or too high, by any amount. */
};

struct cause_info {
    const char *name;  /* In JSON. */
    const char *title; /* A few words for a verdict's line. */
    enum bound bound;
    bool bars_pass;     /* No gate that it touches passes, on whichever side it is. */
    const char *words;  /* "%s" stands for the doubt's subject. */
    const char *remedy; /* NULL if the subject has it. */
};

extern const struct cause_info cause_table[CAUSE_COUNT];

/* The true sum lies from `extra` below the one shown to `missing` above. SUM_LIMIT is no bound. */
struct margin {
    uint64_t missing;
    uint64_t extra;
};

static inline void add_margin(struct margin *sum, struct margin more)
{
    sum->missing = saturating_add(sum->missing, more.missing);
    sum->extra = saturating_add(sum->extra, more.extra);
}

struct doubt {
    bool is_present;
    struct error subject; /* What, or how much; it may have any bytes from a recording. */
    double lost_percent;  /* Of all events, for a loss. */
    struct margin events; /* For BOUND_EVENTS. */
    /* For BOUND_WEIGHTS. Those of FAMILY_NONE are for all families together. */
    struct margin margins[FAMILY_COUNT][WEIGHT_COUNT];
};

/* Those about one input. A zeroed one has none. */
struct doubts {
    struct doubt of[CAUSE_COUNT];
};

/* Returns the doubt, for its bound to be filled in. Raising it again replaces only the subject. */
struct doubt *raise_doubt(struct doubts *doubts, enum cause cause, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Adds to the margin of all, and to those of the gates of a family; for FAMILY_NONE, of each. */
void widen_margin(struct doubt *doubt, enum family family, enum weight weight,
                  struct margin margin);

/* Its sum says only that the true one is at least as large. */
void raise_saturation(struct doubts *doubts, enum family family, enum weight weight);

/* `largest` is the most that one event is taken to weigh. All zeros if the cause is absent. */
struct margin margin_of(const struct doubts *doubts, enum cause cause, enum family family,
                        enum weight weight, uint64_t largest);

bool has_doubts(const struct doubts *doubts);

/* A list of the causes' names. */
json_t *json_of_doubts(const struct doubts *doubts);

/* Appends its words and its remedy. */
void add_doubt_text(struct buffer *out, const struct doubts *doubts, enum cause cause);

#endif
