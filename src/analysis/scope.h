/*
 * The selectors and filters that an export was made with, so that `diff` can check them. It is a
 * JSON list of clauses, all of which hold. A clause is an option and its values, any of which does.
 */
#ifndef ANALYSIS_SCOPE_H
#define ANALYSIS_SCOPE_H

#include "analysis/interval.h"
#include "analysis/selection.h"
#include "util/json.h"

/* The clause for an export that says only that it is a selection, as in format version 1. */
#define UNKNOWN_CLAUSE "unknown"
#define FILE_CLAUSE "--file"
#define TIME_CLAUSE "--time"

/* A zeroed one has everything. */
struct scope {
    json_t *clauses;
};

void scope_deinit(struct scope *scope);

static inline bool scope_is_whole(const struct scope *scope)
{
    return json_array_size(scope->clauses) == 0;
}

/* Adds a value to the option's clause. */
void scope_allow(struct scope *scope, const char *option, const char *value);

/* For an option whose last value alone counts. */
void scope_replace(struct scope *scope, const char *option, const char *value);

/* Adds a clause of its own, as each value of an option that drops is. `value` may be NULL. */
void scope_require(struct scope *scope, const char *option, const char *value);

/* Adds a clause for the chosen syscalls and events. */
void scope_add_selection(struct scope *scope, const struct selection *selection);

/* Adds a stored one. What cannot be understood becomes a clause that nothing else implies. */
void scope_add_text(struct scope *scope, struct slice text);

/* Appends the clauses of both as one, to be stored; or nothing, if there are none. */
void add_scopes_text(struct buffer *out, const struct scope *one, const struct scope *other);

bool scope_has_option(const struct scope *scope, const char *option);

/* Whether it has a clause other than that of its selectors. */
bool scope_has_filter(const struct scope *scope);

/* Appends those clauses of all the scopes, each once, as words of a command. */
void list_filters(struct buffer *out, const struct scope *const scopes[], size_t count);

/* Call when it is of several inputs: an interval of one of them is then not known to hold for all.
 */
void scope_note_merge(struct scope *scope);

/* Whether all that a stored scope covers is from an interval like this one. */
bool scope_text_has_interval(struct slice text, struct interval interval);

/* Appends, as words of a command, each clause that neither of the others keeps to. */
void list_unmatched_clauses(struct buffer *out, const struct scope *scope, const struct scope *one,
                            const struct scope *other);

#endif
