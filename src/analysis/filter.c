#include "analysis/filter.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "analysis/file_glob.h"
#include "stack/frame_layer.h"
#include "stack/symbol_name.h"
#include "util/pattern.h"

/* In a cached byte, beside a bit for each enum pattern_use; or for a file, its blind spots. */
enum {
    FRAME_USES = 1 << PATTERN_FOCUS | 1 << PATTERN_IGNORE,
    FILE_PASSES = 1 << 3,
    IS_OF_APPLICATION = 1 << 3, /* A frame. */
    STACK_IS_PARTIAL = 1 << 4,
    /* Its outermost frame of the application has no name, or is missing. */
    STACK_IS_NAMELESS = 1 << 5,
    HAS_GAP = 1 << 6,       /* A frame above libc has no name; or a stack is nameless. */
    MATCHES_KNOWN = 1 << 7, /* The byte has been worked out. */
};

struct glob {
    struct glob *next;
    enum glob_use use;
    char *text;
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
    if (!compile_pattern(&pattern->regex, regex, error)) {
        free(pattern);
        return false;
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

void filter_add_glob(struct filter *filter, enum glob_use use, const char *glob)
{
    struct glob *added = must_malloc(sizeof *added);
    *added = (struct glob){filter->globs, use, must_strdup(glob)};
    filter->globs = added;
    filter->glob_uses |= use == GLOB_PEER ? 0 : 1U << use;
    filter->has_peer_globs |= use == GLOB_PEER;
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
    while (filter->globs) {
        struct glob *glob = filter->globs;
        filter->globs = glob->next;
        free(glob->text);
        free(glob);
    }
    scope_deinit(&filter->scope);
    buffer_deinit(&filter->file_matches);
    buffer_deinit(&filter->peer_matches);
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
    filter->comm_matches.size = filter->file_matches.size = filter->peer_matches.size =
        filter->frame_matches.size = filter->stack_matches.size = 0;
    filter->matched_uses = 0;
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
        const struct frame *frame = store_frame(filter->namer.store, id);
        struct slice parts = frame_name(&filter->namer, id);
        enum frame_layer layer = layer_of_frame(filter->namer.store, frame, parts, NULL);
        bool has_gap = (layer != LAYER_SYSTEM && frame->symbol == EMPTY_STRING) ||
                       hides_script(filter->namer.store, frame);
        *matches = MATCHES_KNOWN | (layer >= LAYER_LIBRARY ? IS_OF_APPLICATION : 0) |
                   (has_gap ? HAS_GAP : 0);
        while (parts.size) {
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
        bool is_nameless = true;
        for (size_t i = 0; i < stack.depth; i++) {
            uint8_t frame = match_frame(filter, stack.frames[i]);
            *matches |= frame;
            if (frame & IS_OF_APPLICATION)
                is_nameless = frame & HAS_GAP;
        }
        if (stack.depth == 0 || stack_is_truncated(stack))
            *matches |= STACK_IS_PARTIAL;
        else if (is_nameless)
            *matches |= STACK_IS_NAMELESS | HAS_GAP;
    }
    return *matches;
}

static struct match match_frames(struct filter *filter, const struct origin *origin)
{
    unsigned found = match_stack(filter, origin->stack);
    if (filter->comm_is_frame) {
        found |= match_comm(filter, origin->comm);
        found &= origin->stack == EMPTY_STACK ? ~(unsigned)STACK_IS_PARTIAL : ~0U;
    }
    filter->matched_uses |= found & FRAME_USES;

    struct match match = {true, 0};
    for (enum pattern_use use = PATTERN_FOCUS; use <= PATTERN_IGNORE; use++) {
        bool is_focus = use == PATTERN_FOCUS;
        struct match has_frame = {found & 1U << use, 0};
        if (!has_frame.passes && found & STACK_IS_PARTIAL)
            has_frame.blind = BLIND_TO_CALLERS;
        else if (!has_frame.passes && is_focus && found & STACK_IS_NAMELESS)
            has_frame.blind = BLIND_TO_FOCUS;
        else if (!has_frame.passes && found & HAS_GAP)
            has_frame.blind = is_focus ? BLIND_TO_LOST_FOCUS : BLIND_TO_LOST_IGNORE;
        if (filter->pattern_uses & 1U << use)
            match = match_both(match, is_focus ? has_frame : match_not(has_frame));
    }
    return match;
}

struct buffer filter_take_frame_matches(struct filter *filter)
{
    struct buffer taken = filter->frame_matches;
    filter->frame_matches = (struct buffer){0};
    return taken;
}

unsigned uses_of_lost_matches(struct slice own, struct slice other)
{
    unsigned uses = 0;
    for (size_t id = 0; id < other.size; id++)
        uses |= id < own.size && own.data[id] ? 0 : (uint8_t)other.data[id];
    return uses & FRAME_USES;
}

static bool has_descriptor(const struct syscall *kind)
{
    return kind && (kind->source_arg != NO_ARG || kind->target_arg != NO_ARG);
}

static bool has_file(const struct syscall *kind)
{
    return has_descriptor(kind) || (kind && syscall_takes_path(kind));
}

static struct match match_field(bool passes, bool is_missing)
{
    return (struct match){passes, is_missing ? BLIND_TO_FIELD : 0};
}

static struct match match_fd(const struct filter *filter, const struct syscall *kind, int32_t fd)
{
    for (size_t i = 0; i < filter->fd_count; i++)
        if (filter->fds[i] == fd)
            return (struct match){true, 0};
    return match_field(filter->fd_count == 0,
                       filter->fd_count && fd == UNKNOWN_ID && has_descriptor(kind) &&
                           !syscall_takes_path(kind) && kind->channel != VIA_FAULT);
}

static struct match match_globs(struct filter *filter, enum glob_use use, struct slice name)
{
    bool is_relative = name.size && !slice_starts(name, "/") && !slice_starts(name, "[");
    struct match match = {false, 0};
    for (const struct glob *glob = filter->globs; glob; glob = glob->next) {
        if (glob->use != use)
            continue;
        match = match_either(match, match_file_glob(glob->text, name));
        for (size_t i = 0; is_relative && i < MAX_FILTER_FOLDERS && filter->folders[i]; i++) {
            struct buffer *path = &filter->subject;
            path->size = 0;
            buffer_printf(path, "%s/%s", filter->folders[i][0] ? filter->folders[i] : ".",
                          name.data);
            match = match_either(match, match_file_glob(glob->text, slice_of(buffer_string(path))));
        }
    }
    return match;
}

struct match filter_match_file(struct filter *filter, const struct syscall *kind, string_id file)
{
    bool must_match = filter->glob_uses & 1U << GLOB_FILE;
    if (!filter->glob_uses || (file == EMPTY_STRING && !has_file(kind)))
        return (struct match){!must_match, 0};
    uint8_t *matches = cached(&filter->file_matches, file);
    if (!*matches) {
        struct slice name = store_string(filter->namer.store, file);
        struct match match = match_not(match_globs(filter, GLOB_IGNORE_FILE, name));
        if (must_match)
            match = match_both(match, match_globs(filter, GLOB_FILE, name));
        *matches = (uint8_t)(MATCHES_KNOWN | (match.passes ? FILE_PASSES : 0) | match.blind);
    }
    return (struct match){*matches & FILE_PASSES, *matches & (BLIND_TO_FILE | BLIND_TO_STREAM)};
}

/* With or without its protocol. The brackets of an IPv6 address may also be meant as they are. */
static bool is_peer_like(const char *glob, struct slice peer)
{
    struct slice address = peer;
    slice_split(&address, " ");
    struct buffer quoted = {0};
    for (const char *at = glob; *at; at++)
        buffer_printf(&quoted, *at == '[' ? "\\%c" : "%c", *at);
    const char *const readings[] = {glob, buffer_string(&quoted)};
    bool is_like = false;
    for (size_t i = 0; i < COUNT_OF(readings); i++)
        is_like |= !fnmatch(readings[i], peer.data, 0) || !fnmatch(readings[i], address.data, 0);
    buffer_deinit(&quoted);
    return is_like;
}

struct match filter_match_peer(struct filter *filter, const struct syscall *kind, string_id file,
                               string_id peer)
{
    if (!filter->has_peer_globs)
        return (struct match){true, 0};
    if (peer == EMPTY_STRING) {
        struct slice name = store_string(filter->namer.store, file);
        return match_field(false, kind && family_table[kind->family].moves_bytes &&
                                      (kind->is_for_sockets || slice_is(name, "[socket]") ||
                                       is_unnamed_file(name)));
    }
    uint8_t *matches = cached(&filter->peer_matches, peer);
    for (const struct glob *glob = filter->globs; glob && !(*matches & MATCHES_KNOWN);
         glob = glob->next)
        if (glob->use == GLOB_PEER &&
            is_peer_like(glob->text, store_string(filter->namer.store, peer)))
            *matches = FILE_PASSES;
    *matches |= MATCHES_KNOWN;
    return (struct match){*matches & FILE_PASSES, 0};
}

static bool is_certainly_out(struct match match)
{
    return !match.passes && !match.blind;
}

/* perf calls a thread ":812" if it did not see its name. */
static bool is_unknown_comm(struct slice comm)
{
    return comm.size == 0 ||
           (slice_drop_prefix(&comm, ":") && (is_all_digits(comm) || slice_is(comm, "N")));
}

struct match filter_match_origin(struct filter *filter, const struct origin *origin)
{
    struct match match = {true, 0};
    if (filter->interval.is_set && origin->time != UNKNOWN_TIME)
        match.passes = interval_has(&filter->interval, filter->start, origin->time);
    else if (filter->interval.is_set && !filter->is_interval_met)
        match = match_field(false, true);
    const unsigned comm = 1U << PATTERN_COMM;
    if (filter->pattern_uses & comm && !(match_comm(filter, origin->comm) & comm))
        match = match_both(
            match,
            match_field(false, is_unknown_comm(store_string(filter->namer.store, origin->comm))));
    return filter->pattern_uses & ~comm && !is_certainly_out(match)
               ? match_both(match, match_frames(filter, origin))
               : match;
}

struct match filter_match(struct filter *filter, const struct syscall *kind,
                          const struct origin *origin, struct descriptor descriptor, string_id peer)
{
    struct match match = match_both(match_fd(filter, kind, descriptor.fd),
                                    filter_match_file(filter, kind, descriptor.file));
    match = match_both(match, filter_match_peer(filter, kind, descriptor.file, peer));
    return is_certainly_out(match) ? match : match_both(match, filter_match_origin(filter, origin));
}
