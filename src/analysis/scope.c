#include "analysis/scope.h"

#include <stdlib.h>

#include "util/shell.h"

#define SELECTORS "selectors"

void scope_deinit(struct scope *scope)
{
    json_decref(scope->clauses);
    scope->clauses = NULL;
}

static struct slice word_of(const json_t *clause, size_t index)
{
    return json_text(json_array_get(clause, index));
}

static bool contains(const json_t *list, size_t start, const json_t *wanted)
{
    for (size_t i = start; i < json_array_size(list); i++)
        if (json_equal(json_array_get(list, i), wanted))
            return true;
    return false;
}

/* Takes over `clause`. */
static void add_clause(struct scope *scope, json_t *clause)
{
    if (!scope->clauses)
        scope->clauses = json_array();
    if (!contains(scope->clauses, 0, clause))
        json_array_append(scope->clauses, clause);
    json_decref(clause);
}

static json_t *clause_of(const struct scope *scope, const char *option)
{
    for (size_t i = 0; i < json_array_size(scope->clauses); i++)
        if (slice_is(word_of(json_array_get(scope->clauses, i), 0), option))
            return json_array_get(scope->clauses, i);
    return NULL;
}

bool scope_has_option(const struct scope *scope, const char *option)
{
    return clause_of(scope, option) != NULL;
}

void scope_require(struct scope *scope, const char *option, const char *value)
{
    add_clause(scope, json_pack("[s o*]", option, value ? json_of_text(slice_of(value)) : NULL));
}

void scope_allow(struct scope *scope, const char *option, const char *value)
{
    json_t *clause = clause_of(scope, option);
    if (clause)
        json_array_append_new(clause, json_of_text(slice_of(value)));
    else
        scope_require(scope, option, value);
}

void scope_replace(struct scope *scope, const char *option, const char *value)
{
    json_array_remove(clause_of(scope, option), 1);
    scope_allow(scope, option, value);
}

void scope_add_selection(struct scope *scope, const struct selection *selection)
{
    json_t *clause = json_pack("[s]", SELECTORS);
    for (size_t i = 0; i < syscall_count; i++)
        if (selection->syscalls[i].is_chosen)
            json_array_append_new(clause, json_string(syscalls[i].name));
    for (size_t i = 0; i < selection->event_count; i++)
        json_array_append_new(clause, json_of_text(slice_of(selection->events[i])));
    add_clause(scope, clause);
}

static void scope_add_scope(struct scope *scope, const struct scope *more)
{
    for (size_t i = 0; i < json_array_size(more->clauses); i++)
        add_clause(scope, json_deep_copy(json_array_get(more->clauses, i)));
}

void scope_add_text(struct scope *scope, struct slice text)
{
    /* No command line has so many, and comparing them takes their square. */
    enum {
        LARGEST_TEXT = 64 << 10
    };
    struct scope stored = {text.size <= LARGEST_TEXT ? json_loadb(text.data, text.size, 0, NULL)
                                                     : NULL};
    if (!json_is_array(stored.clauses))
        scope_require(scope, "[unreadable]", NULL);
    scope_add_scope(scope, &stored);
    scope_deinit(&stored);
}

void add_scopes_text(struct buffer *out, const struct scope *one, const struct scope *other)
{
    struct scope both = {0};
    scope_add_scope(&both, one);
    scope_add_scope(&both, other);
    char *text = json_dumps(both.clauses, JSON_ENSURE_ASCII);
    buffer_add(out, slice_of(text ? text : ""));
    free(text);
    scope_deinit(&both);
}

/* Not set, unless the clause is a valid --time. */
static struct interval interval_of(const json_t *clause)
{
    struct interval interval;
    struct error unused;
    return slice_is(word_of(clause, 0), TIME_CLAUSE) &&
                   read_interval(&interval, word_of(clause, 1), &unused)
               ? interval
               : (struct interval){0};
}

void scope_note_merge(struct scope *scope)
{
    for (size_t i = 0; i < json_array_size(scope->clauses); i++)
        if (interval_of(json_array_get(scope->clauses, i)).is_relative)
            scope_require(scope, UNKNOWN_CLAUSE, NULL);
}

bool scope_text_has_interval(struct slice text, struct interval interval)
{
    struct scope stored = {0};
    scope_add_text(&stored, text);
    bool has_it = false;
    for (size_t i = 0; i < json_array_size(stored.clauses); i++)
        has_it |= intervals_are_alike(interval_of(json_array_get(stored.clauses, i)), interval);
    has_it &= !scope_has_option(&stored, UNKNOWN_CLAUSE);
    scope_deinit(&stored);
    return has_it;
}

static bool implies(const json_t *given, const json_t *clause)
{
    if (!slice_equals(word_of(given, 0), word_of(clause, 0)))
        return false;
    if (intervals_are_alike(interval_of(given), interval_of(clause)))
        return true;
    for (size_t i = 1; i < json_array_size(given); i++)
        if (!contains(clause, 1, json_array_get(given, i)))
            return false;
    return true;
}

static bool keeps_to(const struct scope *scope, const json_t *clause)
{
    for (size_t i = 0; i < json_array_size(scope->clauses); i++)
        if (implies(json_array_get(scope->clauses, i), clause))
            return true;
    return false;
}

static void add_clause_words(struct buffer *out, const json_t *clause)
{
    struct slice option = word_of(clause, 0);
    if (json_array_size(clause) < 2)
        add_shell_word(out, option);
    for (size_t i = 1; i < json_array_size(clause); i++) {
        if (!slice_is(option, SELECTORS))
            add_shell_word(out, option);
        else if (!syscall_named(word_of(clause, i)))
            add_shell_word(out, SLICE("-e"));
        add_shell_word(out, word_of(clause, i));
    }
}

void list_unmatched_clauses(struct buffer *out, const struct scope *scope, const struct scope *one,
                            const struct scope *other)
{
    for (size_t i = 0; i < json_array_size(scope->clauses); i++) {
        const json_t *clause = json_array_get(scope->clauses, i);
        if (!slice_is(word_of(clause, 0), UNKNOWN_CLAUSE) && !keeps_to(one, clause) &&
            !keeps_to(other, clause))
            add_clause_words(out, clause);
    }
}

static bool is_filter(const json_t *clause)
{
    return !slice_is(word_of(clause, 0), SELECTORS) &&
           !slice_is(word_of(clause, 0), UNKNOWN_CLAUSE);
}

bool scope_has_filter(const struct scope *scope)
{
    for (size_t i = 0; i < json_array_size(scope->clauses); i++)
        if (is_filter(json_array_get(scope->clauses, i)))
            return true;
    return false;
}

void list_filters(struct buffer *out, const struct scope *const scopes[], size_t count)
{
    struct scope all = {0};
    for (size_t i = 0; i < count; i++)
        scope_add_scope(&all, scopes[i]);
    for (size_t i = 0; i < json_array_size(all.clauses); i++)
        if (is_filter(json_array_get(all.clauses, i)))
            add_clause_words(out, json_array_get(all.clauses, i));
    scope_deinit(&all);
}
