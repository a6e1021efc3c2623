#include "formats/database/writer.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/database/schema.h"

static bool is_in_place(const struct database_writer *writer)
{
    struct stat ours;
    struct stat named;
    return fstat(writer->fd, &ours) == 0 && stat(writer->path, &named) == 0 &&
           ours.st_dev == named.st_dev && ours.st_ino == named.st_ino;
}

static bool check(struct database_writer *writer, struct error *error)
{
    if (writer->failure.message[0])
        return fail(error, "%s", writer->failure.message);
    return !writer->sql.failure ||
           fail(error, "cannot write %s: %s%s", writer->path, writer->sql.cause,
                !is_in_place(writer)
                    ? ""
                    : "; it keeps the calls before that, and is marked incomplete");
}

/* What is written is in the kernel's hands, so only a crash of the machine would need a sync. */
static void connect(struct database_writer *writer, const char *path, const char *journal_setting)
{
    sql_open(&writer->sql, path, SQL_WRITE);
    sql_run(
        &writer->sql,
        "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY");
    sql_run(&writer->sql, journal_setting);
    sql_run(&writer->sql, "BEGIN EXCLUSIVE");
}

bool database_writer_init(struct database_writer *writer, const char *path, struct store *store,
                          const struct health *health, struct error *error)
{
    *writer = (struct database_writer){.path = path, .health = health, .fd = -1};
    tables_init(&writer->tables, &writer->sql, store);
    if (sql_is_being_written(path))
        return fail(error,
                    "cannot write %s: another process is writing it; name another file with -o",
                    path);

    if (!destination_open_draft(&writer->draft, path, "a database", error))
        return false;

    writer->fd = fcntl(fileno(writer->draft.file), F_DUPFD_CLOEXEC, 0);
    connect(writer, writer->draft.draft_path, "PRAGMA journal_mode = OFF");
    create_schema(&writer->sql);
    tables_prepare(&writer->tables);
    database_writer_commit(writer);
    return check(writer, error);
}

void database_writer_deinit(struct database_writer *writer)
{
    tables_deinit(&writer->tables);
    sql_close(&writer->sql);
    if (writer->draft.file)
        destination_abandon(&writer->draft);
    if (writer->fd >= 0)
        close(writer->fd);
}

void database_writer_commit(struct database_writer *writer)
{
    tables_flush(&writer->tables, writer->health, false);
    sql_run(&writer->sql, "COMMIT; BEGIN EXCLUSIVE");
}

/*
 * Leaves the connection closed, since a journal goes by the name that its database was opened by.
 */
static void close_under_final_name(struct database_writer *writer, bool is_finished)
{
    tables_flush(&writer->tables, writer->health, is_finished);
    sql_run(&writer->sql, "COMMIT");
    sql_close(&writer->sql);
    if (!writer->draft.file || writer->sql.failure)
        return;
    sql_remove_journals(writer->draft.final_path);
    if (!destination_close(&writer->draft, &writer->failure))
        writer->sql.failure = SQL_FAILED;
    writer->draft.file = NULL;
}

void database_writer_publish(struct database_writer *writer)
{
    close_under_final_name(writer, false);
    if (writer->sql.failure)
        return;
    connect(writer, writer->path, "PRAGMA journal_mode = DELETE");
    if (!is_in_place(writer)) {
        fail(&writer->failure, "cannot write %s: another process removed or replaced it",
             writer->path);
        writer->sql.failure = SQL_FAILED;
    }
    /* This opens the journal for good. SQLite would refuse to once the file had been removed. */
    tables_prepare(&writer->tables);
    database_writer_commit(writer);
}

/* For a recording that was removed while it was written, as by `git clean`. */
static bool put_back(const struct database_writer *writer, struct error *error)
{
    struct destination out;
    struct error cause;
    if (destination_open(&out, writer->path, &cause)) {
        char piece[1 << 16];
        ssize_t size;
        for (off_t at = 0; (size = pread(writer->fd, piece, sizeof piece, at)) > 0; at += size)
            fwrite(piece, 1, (size_t)size, out.file);
        if (destination_close(&out, &cause))
            return true;
    }
    return fail(error, "the recording was removed while it was being made, and now: %s",
                cause.message);
}

bool database_writer_finish(struct database_writer *writer, struct error *error)
{
    close_under_final_name(writer, true);
    return check(writer, error) && (is_in_place(writer) || put_back(writer, error));
}

struct exported_database {
    struct row_writer base;
    struct database_writer writer;
};

static bool finish_export(struct row_writer *base, struct slice verdict, struct error *error)
{
    (void)verdict;
    return database_writer_finish(&((struct exported_database *)base)->writer, error);
}

static void destroy_export(struct row_writer *base)
{
    database_writer_deinit(&((struct exported_database *)base)->writer);
    free(base);
}

struct row_writer *create_database_writer(const struct row_job *job, struct error *error)
{
    struct exported_database *database = must_malloc(sizeof *database);
    bool ok = database_writer_init(&database->writer, job->target, job->store, job->health, error);
    if (job->may_use_threads)
        worker_start(&database->writer.tables.queue.worker);
    database->base =
        (struct row_writer){tables_sink(&database->writer.tables), finish_export, destroy_export};
    return row_writer_if(ok, &database->base);
}
