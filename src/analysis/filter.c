#include "analysis/filter.h"

#include <fnmatch.h>
#include <regex.h>
#include <stdlib.h>

#include "stack/symbol_name.h"

/* Set in a cached byte of matches once it has been worked out. */
enum {
    MATCHES_KNOWN = 1 << 6
};

struct pattern {
    struct pattern *next;
    enum pattern_use use;
    regex_t regex;
};

bool filter_add_pattern(struct filter *filter, enum pattern_use use, const char *regex,
                        struct error *error)
{
    struct pattern *pattern = must_malloc(sizeof *pattern);
    int status = regcomp(&pattern->regex, regex, REG_EXTENDED | REG_NOSUB);
    if (status != 0) {
        char cause[128];
        regerror(status, &pattern->regex, cause, sizeof cause);
        free(pattern);
        return fail(error, "'%s' is not a regular expression: %s", regex, cause);
    }
    pattern->use = use;
    pattern->next = filter->patterns;
    filter->patterns = pattern;
    filter->pattern_uses |= 1U << use;
    return true;
}

void filter_add_fd(struct filter *filter, int32_t fd)
{
    RESERVE(filter->fds, filter->fd_capacity, filter->fd_count + 1);
    filter->fds[filter->fd_count++] = fd;
}

void filter_add_file(struct filter *filter, const char *glob)
{
    RESERVE(filter->file_globs, filter->file_glob_capacity, filter->file_glob_count + 1);
    filter->file_globs[filter->file_glob_count++] = must_strdup(glob);
}

void filter_deinit(struct filter *filter)
{
    while (filter->patterns) {
        struct pattern *pattern = filter->patterns;
        filter->patterns = pattern->next;
        regfree(&pattern->regex);
        free(pattern);
    }
    free(filter->fds);
    for (size_t i = 0; i < filter->file_glob_count; i++)
        free(filter->file_globs[i]);
    free((void *)filter->file_globs);
    buffer_deinit(&filter->file_matches);
    frame_namer_deinit(&filter->namer);
    buffer_deinit(&filter->comm_matches);
    buffer_deinit(&filter->frame_matches);
    buffer_deinit(&filter->stack_matches);
    buffer_deinit(&filter->subject);
}

void filter_start(struct filter *filter, const struct store *store, struct naming naming)
{
    struct naming plain = {.keep_mangled = naming.keep_mangled,
                           .hide_inlined = naming.hide_inlined};
    frame_namer_deinit(&filter->namer);
    frame_namer_init(&filter->namer, store, plain);
    filter->comm_matches.size = filter->file_matches.size = filter->frame_matches.size =
        filter->stack_matches.size = 0;
}

/* 1 << use, for each use that has a pattern which matches `filter->subject`. */
static uint8_t match_subject(struct filter *filter)
{
    uint8_t matches = MATCHES_KNOWN;
    const char *subject = buffer_string(&filter->subject);
    for (const struct pattern *pattern = filter->patterns; pattern; pattern = pattern->next)
        if (regexec(&pattern->regex, subject, 0, NULL, 0) == 0)
            matches |= (uint8_t)(1U << pattern->use);
    return matches;
}

static uint8_t *cached(struct buffer *matches, uint32_t id)
{
    while (matches->size <= id)
        buffer_add_char(matches, 0);
    return (uint8_t *)&matches->data[id];
}

/* Users see both the real name and the folded one. */
static uint8_t match_comm(struct filter *filter, string_id id)
{
    uint8_t *matches = cached(&filter->comm_matches, id);
    if (!*matches) {
        struct slice comm = store_string(filter->namer.store, id);
        buffer_set(&filter->subject, comm);
        *matches = match_subject(filter);
        filter->subject.size = 0;
        add_folded_comm(&filter->subject, comm);
        *matches |= match_subject(filter);
    }
    return *matches;
}

static uint8_t match_frame(struct filter *filter, frame_id id)
{
    uint8_t *matches = cached(&filter->frame_matches, id);
    if (!*matches) {
        for (struct slice parts = frame_name(&filter->namer, id); parts.size;) {
            struct slice part = slice_split(&parts, ";");
            slice_drop_suffix(&part, "_[i]");
            buffer_set(&filter->subject, part);
            *matches |= match_subject(filter);
        }
    }
    return *matches;
}

static uint8_t match_stack(struct filter *filter, stack_id id)
{
    uint8_t *matches = cached(&filter->stack_matches, id);
    if (!*matches) {
        *matches = MATCHES_KNOWN;
        struct stack stack = shown_frames(&filter->namer, id);
        for (size_t i = 0; i < stack.depth; i++)
            *matches |= match_frame(filter, stack.frames[i]);
    }
    return *matches;
}

static bool passes_fd(const struct filter *filter, int32_t fd)
{
    for (size_t i = 0; i < filter->fd_count; i++)
        if (filter->fds[i] == fd)
            return true;
    return filter->fd_count == 0;
}

static bool file_matches_glob(struct slice name, const char *glob)
{
    /* "[stdout]" means itself, not one of its letters. */
    struct slice pattern = slice_of(glob);
    if (slice_equals(name, pattern) ||
        (slice_starts(pattern, "[") && slice_find_char(pattern, ']') == slice_end(pattern) - 1))
        return slice_equals(name, pattern);
    return fnmatch(glob, name.data, 0) == 0 || fnmatch(glob, slice_basename(name).data, 0) == 0;
}

bool filter_passes_file(struct filter *filter, string_id file)
{
    if (filter->file_glob_count == 0)
        return true;
    uint8_t *matches = cached(&filter->file_matches, file);
    if (!*matches) {
        *matches = MATCHES_KNOWN;
        for (size_t i = 0; i < filter->file_glob_count && file != EMPTY_STRING; i++)
            if (file_matches_glob(store_string(filter->namer.store, file), filter->file_globs[i]))
                *matches |= 1;
    }
    return *matches & 1;
}

bool filter_passes_origin(struct filter *filter, const struct origin *origin)
{
    if (filter->has_time_range &&
        (origin->time == UNKNOWN_TIME || origin->time < filter->earliest ||
         origin->time > filter->latest))
        return false;

    const unsigned comm = 1U << PATTERN_COMM;
    const unsigned focus = 1U << PATTERN_FOCUS;
    const unsigned ignore = 1U << PATTERN_IGNORE;
    unsigned uses = filter->pattern_uses;
    if (uses & comm && !(match_comm(filter, origin->comm) & comm))
        return false;
    unsigned matches = uses & (focus | ignore) ? match_stack(filter, origin->stack) : 0;
    if (filter->comm_is_frame && uses & (focus | ignore))
        matches |= match_comm(filter, origin->comm);
    return (matches & focus) == (uses & focus) && !(matches & ignore);
}

bool filter_passes(struct filter *filter, const struct origin *origin, struct descriptor descriptor)
{
    return passes_fd(filter, descriptor.fd) && filter_passes_file(filter, descriptor.file) &&
           filter_passes_origin(filter, origin);
}
