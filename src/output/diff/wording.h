/* The words that all forms of a diff share. */
#ifndef OUTPUT_DIFF_WORDING_H
#define OUTPUT_DIFF_WORDING_H

#include "analysis/diff/comparison.h"
#include "util/units.h"

extern const char *const change_headings[CHANGE_KINDS];

/* Sets the verdict and the headline. */
void add_verdict(struct notes *notes, const struct comparison *comparison);

/* "read bytes", "sync calls", or just "weight". */
struct human gate_name(const struct gate *gate);

struct gate_cells {
    struct human name, before, after;
    struct human difference; /* "+1.5 MiB (+20.0%)", "+300 (new)" or "0". */
};

struct gate_cells cells_of_gate(const struct gate *gate);

/* What is said of a change. The last two may be empty. */
struct change_lines {
    struct buffer site, amounts, file, path;
};

struct change_lines lines_of_change(const struct comparison *comparison,
                                    const struct change *change, enum change_kind kind);
void change_lines_deinit(struct change_lines *lines);

/* Appends "write calls 3 to 1,000, +997 (333x)", for each gate in which it changed. */
void add_change_amounts(struct buffer *out, const struct comparison *comparison,
                        const struct change *change, enum change_kind kind);

/* Appends a sentence on the calls that were set apart, if there were any. */
void add_set_apart(struct buffer *out, const struct comparison *comparison);

#endif
