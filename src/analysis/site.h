/* The call site of a stack: the place in the application that a user would open to change it. */
#ifndef ANALYSIS_SITE_H
#define ANALYSIS_SITE_H

#include "stack/frame_name.h"

/* Members that are not known are empty. */
struct site {
    string_id function;
    string_id source;
    string_id binary;   /* Without its folder. */
    uint32_t is_callee; /* The application has no names, so `function` is what it called. */
};

struct sites {
    struct store *store;
    struct frame_namer namer;
    struct table all;         /* Of struct site */
    struct table replaced;    /* frame_id -> frame_id */
    struct frame_role *roles; /* By frame id. */
    size_t role_count;
};

void sites_init(struct sites *sites, struct store *store, struct naming naming);
void sites_deinit(struct sites *sites);

/* Treats the frame `id` as `shown`. Call it before the functions below. */
void sites_replace_frame(struct sites *sites, frame_id id, frame_id shown);

/* A number that is the same for all stacks with one site. */
uint32_t site_of_stack(struct sites *sites, stack_id stack);

/* As site_of_stack, but above any of the system's libraries, if the stack has a name there. */
uint32_t own_site_of_stack(struct sites *sites, stack_id stack);

/* The former for reads, writes and syncs, and the latter for all that came with format version 2.
 */
static inline uint32_t site_of_call(struct sites *sites, const struct syscall *kind, stack_id stack)
{
    return syscall_since(kind) > 1 ? own_site_of_stack(sites, stack) : site_of_stack(sites, stack);
}

static inline const struct site *site_numbered(const struct sites *sites, uint32_t number)
{
    return (const void *)table_key(&sites->all, number).data;
}

enum call_maker {
    MADE_BY_APPLICATION, /* Or by nobody known. */
    MADE_BY_RUNTIME,
    MADE_BY_LOADER,
};

/* Whose code called into libc, or made the syscall itself. */
enum call_maker maker_of_call(struct sites *sites, stack_id stack);

/* Appends "load (app.c:12)", "load [libapp.so]" or "fread, called from [app]". */
void add_site_label(struct buffer *out, const struct sites *sites, uint32_t number);

#endif
