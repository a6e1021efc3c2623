/* A profile boiled down to a few ranked lists. It must have kept files, stacks and sizes. */
#ifndef ANALYSIS_REPORT_H
#define ANALYSIS_REPORT_H

#include "analysis/findings.h"
#include "analysis/ranking.h"
#include "analysis/share.h"

struct tally {
    /* These two tell the entries of a list apart. */
    uint32_t subject;   /* A site's number, a pid, or else a string id. */
    enum family family; /* Set for syscalls and sites. */
    unsigned given;     /* 1 << weight, for each that is known */
    uint64_t weights[WEIGHT_COUNT];
    uint64_t bytes_read; /* A copy counts in both. */
    uint64_t bytes_written;
    uint64_t waited; /* As in struct sum. */
    uint64_t calls_of[FAMILY_COUNT];
    const struct durations *durations; /* Of a syscall, if any are known. */
    bool has_subfolders;
    uint64_t with_callees; /* For a function: the weight of the stacks that it is in. */
    uint32_t last_row;     /* The latest row in `with_callees`, plus 1. */
    uint64_t typical_size; /* Of a syscall or a site: see histogram_typical. */
    double rank;           /* A share of the whole, from 0 to 1. */
};

enum list {
    LIST_OF_SYSCALLS,
    LIST_OF_FILES,
    LIST_OF_SITES,
    LIST_OF_FOLDERS,
    /* These need the summary's breakdowns. */
    LIST_OF_PEERS,
    LIST_OF_PROCESSES,
    LIST_OF_ERRORS,
    /* These are of samples, and go by the leaf frame. */
    LIST_OF_EVENTS,
    LIST_OF_FUNCTIONS,
    LIST_OF_BINARIES,
    LIST_OF_LINES,
    LIST_COUNT,
};

struct tallies {
    struct packed_table all;   /* Of struct tally */
    struct packed_array sizes; /* Of struct size_histogram, by the same ids. */
    struct ranking ranking;
};

struct report {
    const struct summary *summary;
    struct sites *sites;
    struct tallies lists[LIST_COUNT];
    struct findings findings;
    struct tally calls;
    struct tally samples;
    enum weight order;         /* Of calls; NO_WEIGHT for no single one. */
    enum weight sample_weight; /* Of samples. */
    bool is_folded;

    bool is_filtered;
    struct share share; /* Of the input as it is, even if an export had filtered it. */
};

/*
 * With `order` NO_WEIGHT, an entry ranks by its highest share of bytes, calls, disk or time, so
 * that a few syncs can stand beside the bulk of the bytes. Time spent waiting on a stream does not
 * count there. Only the `top` entries of each list are ranked. Without `lists_files`, the lists of
 * files and folders stay empty. Borrows its arguments.
 */
void report_init(struct report *report, const struct summary *summary, struct sites *sites,
                 enum weight order, bool lists_files, size_t top);
void report_deinit(struct report *report);

static inline size_t list_length(const struct report *report, enum list list)
{
    return report->lists[list].all.count;
}

/* The most notable has place 0. The place is below both the list's length and `top`. */
struct tally tally_ranked(const struct report *report, enum list list, size_t place);

/* Of an entry in any list but that of sites. A process goes by the name of its first thread. */
struct slice name_of_tally(const struct report *report, enum list list, const struct tally *tally);

#endif
