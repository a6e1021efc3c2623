/* Chooses the backend, and keeps the reasons. */
#ifndef RECORD_CHOICE_H
#define RECORD_CHOICE_H

#include "record/backend.h"

enum {
    BACKEND_LIMIT = 8
};

/* In the order in which `auto` tries them. The last is always allowed, and NULLs follow it. */
extern const struct backend *const backends[BACKEND_LIMIT];

struct backend_choice {
    const struct backend *backend;
    void *loaded;
    struct error refusals[BACKEND_LIMIT]; /* Why `auto` passed over each better one. */
    size_t refusal_count;
    struct error warning; /* Why files will lack their names; or empty. */
};

/*
 * Takes the settings' backend, and fails if that is not allowed. For `auto` it takes the first that
 * is allowed and names files. An attachment makes do without names, since ptrace would slow a
 * running server down many times over. Deinit even if it fails.
 */
bool backend_choice_init(struct backend_choice *choice, const struct record_settings *settings,
                         bool is_attachment, struct error *error);
void backend_choice_deinit(struct backend_choice *choice);

/* Adds one line, without remedies, on why `auto` fell back. Nothing if it did not. */
void explain_fallback(const struct backend_choice *choice, struct buffer *line);

#endif
