/* The call site of a stack: the place in the application that a user would open to change it. */
#ifndef ANALYSIS_SITE_H
#define ANALYSIS_SITE_H

#include "analysis/namesakes.h"
#include "stack/frame_name.h"
#include "util/packed_table.h"

/* Members that are not known are empty. */
struct site {
    string_id function;
    string_id source;
    string_id binary;   /* Without its folder. */
    string_id script;   /* The path of its source, if it is of Python or Java. */
    string_id through;  /* The innermost frame of a library between it and the call. */
    uint16_t is_callee; /* The application has no names, so `function` is what it called. */
    uint16_t is_pooled; /* It is on libuv's thread pool, which does not know who asked. */
};

struct sites {
    struct store *store;
    struct frame_namer namer;
    const struct app_pattern *app;
    /* While this is true, a site is as format version 1 had it, where a library can be one. */
    const bool *has_first_version;
    struct table all;         /* Of struct site */
    struct table replaced;    /* frame_id -> frame_id */
    struct namesakes scripts; /* By the names of their files. */
    struct frame_role *roles; /* By frame id. */
    size_t role_count;
    struct homes by_function; /* For `all`. */
    struct homes of_stacks;   /* Their sites' numbers plus 1, once they are known. */
    string_id last_path;      /* Of a binary. */
    string_id last_binary;    /* That one without its folder. */
    struct buffer name;
};

void sites_init(struct sites *sites, struct store *store, struct naming naming,
                const bool *has_first_version);
void sites_deinit(struct sites *sites);

/* Treats the frame `id` as `shown`. Call it before the functions below. */
void sites_replace_frame(struct sites *sites, frame_id id, frame_id shown);

/* A number that is the same for all stacks with one site. */
uint32_t site_of_stack(struct sites *sites, stack_id stack);

/* Likewise, whichever way a library goes from there. */
uint32_t own_site_of_stack(struct sites *sites, stack_id stack);

/* TABLE_MISSING if neither of those has given that site. */
uint32_t find_site_number(struct sites *sites, struct site site);

static inline const struct site *site_numbered(const struct sites *sites, uint32_t number)
{
    return (const void *)table_key(&sites->all, number).data;
}

/*
 * Where the innermost frame of a function stands, given its name without the noise of builds, and
 * the end of its script's path, which may be empty.
 */
string_id source_of_function(struct sites *sites, stack_id stack, struct slice function,
                             const char *script);

enum call_maker {
    MADE_BY_APPLICATION, /* Or by a library, or by nobody known. */
    MADE_BY_RUNTIME,
    MADE_BY_LOADER,
};

/* Whose code called into libc, or made the syscall itself. */
enum call_maker maker_of_call(struct sites *sites, stack_id stack);

#define THROUGH ", through "

/*
 * Appends "load (app.c:12)", "load [libapp.so]" or "fread, called from [app]", and then perhaps
 * THROUGH and a function.
 */
void add_site_label(struct buffer *out, const struct sites *sites, uint32_t number);

#endif
