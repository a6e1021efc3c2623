/*
 * Writes a recording database. It starts as a hidden draft, and takes its name when it is published
 * or finished. After a failure it takes no more, and keeps what had been committed.
 */
#ifndef FORMATS_DATABASE_WRITER_H
#define FORMATS_DATABASE_WRITER_H

#include "formats/database/tables.h"
#include "formats/row_writer.h"
#include "util/destination.h"

/* The members point at each other, so it must not be moved. */
struct database_writer {
    const char *path;
    struct buffer home; /* The same, but absolute: a command may remove the working folder. */
    const struct health *health;
    struct destination draft; /* Its `file` is NULL once it is gone. */
    int fd;                   /* The file, under whatever name it now has; or -1. */
    struct sql sql;
    struct tables tables; /* Rows go in through tables_sink. */
    struct error failure;
};

/* Borrows its arguments. Call database_writer_deinit even if this fails. */
bool database_writer_init(struct database_writer *writer, const char *path, struct store *store,
                          const struct health *health, struct error *error);

/* Removes a draft that never took its name. */
void database_writer_deinit(struct database_writer *writer);

/* Replaces an earlier file now. From here on, each commit survives the end of this process. */
void database_writer_publish(struct database_writer *writer);
void database_writer_commit(struct database_writer *writer);

/*
 * Marks it as finished, and puts it back if it was removed, with its folders. Reports any failure
 * since it was made. If it cannot have its name, the failure says where it was saved instead.
 */
bool database_writer_finish(struct database_writer *writer, struct error *error);

/* For export: it takes its name when it is finished. */
struct row_writer *create_database_writer(const struct row_job *job, struct error *error);

#endif
