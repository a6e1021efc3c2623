/* What the formats with a row for each sample have in common. */
#ifndef FORMATS_ROW_WRITER_H
#define FORMATS_ROW_WRITER_H

#include "model/health.h"
#include "model/notes.h"
#include "model/row.h"
#include "stack/frame_name.h"

enum stack_form {
    STACKS_UNCHOSEN,
    STACKS_APART,
    STACKS_INLINE,
};

/* The texts are NULL where the user gave none. */
struct export_settings {
    enum stack_form stacks;
    uint64_t sample_every; /* Or 0. */
    const char *host;
    const char *user;
    const char *load_id;
    const char *ca_file;
    uint64_t timeout; /* Nanoseconds, or 0. */
};

/* What is said while rows go to a server. */
struct row_watcher {
    /* `status` says what has gone in, in words for the case that the program ends right now. */
    void (*update)(void *context, uint64_t rows, const char *status);
    void *context;
};

/* A writer borrows all of this until it is destroyed. */
struct row_job {
    const char *target;
    const char *const *inputs; /* The writer must not replace these files. */
    size_t input_count;
    struct store *store;
    const struct health *health;
    struct naming naming;
    struct export_settings settings;
    bool may_use_threads;
    struct row_watcher watcher;
    struct notes *notes;   /* For what the user should know. */
    struct buffer *answer; /* For a line on standard output. */
};

/* The first member of a format's own state. */
struct row_writer {
    struct row_sink sink; /* After a failure it ignores the rows. */
    /* Reports any failure so far. `verdict` is the line on the input's health. */
    bool (*finish)(struct row_writer *writer, struct slice verdict, struct error *error);
    /* Unless it has finished, leaves earlier files as they were. */
    void (*destroy)(struct row_writer *writer);
};

/* NULL on failure. */
typedef struct row_writer *row_writer_maker(const struct row_job *job, struct error *error);

static inline struct row_writer *row_writer_if(bool ok, struct row_writer *writer)
{
    if (!ok)
        writer->destroy(writer);
    return ok ? writer : NULL;
}

#endif
