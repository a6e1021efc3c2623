#include "analysis/file_glob.h"

#include <fnmatch.h>

#include "util/buffer.h"

static bool is_bracketed(struct slice text)
{
    return slice_starts(text, "[") && slice_find_char(text, ']') == slice_end(text) - 1;
}

static bool is_stream(struct slice name)
{
    return slice_is(name, "[stdin]") || slice_is(name, "[stdout]") || slice_is(name, "[stderr]");
}

/* The known ends of a name, between which any text may be missing. */
struct known_ends {
    struct slice head;
    struct slice tail;
};

/* False for a whole name. */
static bool find_known_ends(struct slice name, struct known_ends *ends)
{
    *ends = (struct known_ends){SLICE(""), SLICE("")};
    if (is_unnamed_file(name) || is_stream(name))
        return true;
    bool lacks_folder = slice_starts(name, "[cwd]/") || slice_starts(name, "[fd ");
    const char *last_cut = slice_find_last(name, ".../");
    const char *tail = slice_ends(name, "...") ? slice_end(name)
                       : last_cut              ? last_cut + strlen("...")
                       : lacks_folder          ? slice_find_char(name, '/')
                                               : NULL;
    if (!tail)
        return false;
    ends->tail = slice_between(tail, slice_end(name));
    if (!lacks_folder)
        ends->head = slice_between(name.data, slice_find(name, "..."));
    return true;
}

static bool fits(struct slice glob, struct slice text)
{
    struct buffer both = {0};
    buffer_add(&both, glob);
    buffer_add_char(&both, '\0');
    buffer_add(&both, text);
    const char *pattern = buffer_string(&both);
    bool is_match = fnmatch(pattern, pattern + glob.size + 1, 0) == 0;
    buffer_deinit(&both);
    return is_match;
}

/* Whether some name with these ends could match. It may err on the side of yes. */
static bool may_match(struct slice glob, struct known_ends ends)
{
    /* The missing text may have a slash, after which anything is a base name. */
    if (!ends.tail.size && !slice_find_char(glob, '/'))
        return true;
    bool may_begin = false;
    bool may_end = false;
    for (size_t cut = 0; cut <= glob.size; cut++) {
        may_begin = may_begin || fits(slice_first(glob, cut), ends.head);
        may_end = may_end || fits(slice_after(glob, cut), ends.tail);
    }
    return may_begin && may_end;
}

/* Whether every name with these ends matches. It may err on the side of no. */
static bool must_match(struct slice glob, struct known_ends ends)
{
    return (ends.tail.size && fits(glob, slice_basename(ends.tail))) ||
           (slice_ends(glob, "*") && !slice_ends(glob, "\\*") && fits(glob, ends.head)) ||
           (slice_starts(glob, "*") && fits(glob, ends.tail));
}

struct match match_file_glob(const char *glob, struct slice name)
{
    struct slice pattern = slice_of(glob);
    if (slice_equals(name, pattern))
        return (struct match){true, 0};
    /* "[stdout]" means itself, not one of its letters. */
    if (is_bracketed(pattern)) {
        bool may_be_its_kind = is_unnamed_file(name) &&
                               (!name.size || !(is_unnamed_file(pattern) || is_stream(pattern)));
        return (struct match){false, may_be_its_kind ? BLIND_TO_FILE : 0};
    }

    bool passes = name.size && (fnmatch(glob, name.data, 0) == 0 ||
                                fnmatch(glob, slice_basename(name).data, 0) == 0);
    struct known_ends ends;
    bool is_certain = !find_known_ends(name, &ends) ||
                      (passes ? must_match(pattern, ends) : !may_match(pattern, ends));
    return (struct match){passes, is_certain        ? 0
                                  : is_stream(name) ? BLIND_TO_STREAM
                                                    : BLIND_TO_FILE};
}
