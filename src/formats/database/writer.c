#include "formats/database/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/database/schema.h"
#include "util/file.h"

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

    char *folder = writer->draft.final_path[0] == '/' ? NULL : getcwd(NULL, 0);
    buffer_printf(&writer->home, "%s%s%s", folder ? folder : "", folder ? "/" : "",
                  writer->draft.final_path);
    buffer_string(&writer->home);
    free(folder);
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
    buffer_deinit(&writer->home);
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

/* SQLite opens files only by name, so a file that has lost its name goes on as a copy. */
static void go_on_in_scratch_file(struct database_writer *writer)
{
    struct buffer path = {0};
    int fd = create_scratch_file(&path);
    if (fd >= 0 && copy_contents(writer->fd, fd)) {
        sql_close(&writer->sql);
        writer->failure.message[0] = '\0';
        connect(writer, path.data, "PRAGMA journal_mode = OFF");
        tables_prepare(&writer->tables);
        dup3(fd, writer->fd, O_CLOEXEC);
    } else {
        fail(&writer->failure, "cannot write %s: it was removed, and %s cannot take it: %s",
             writer->path, path.data, strerror(errno));
        writer->sql.failure = SQL_FAILED;
    }
    if (fd >= 0) {
        unlink(path.data);
        close(fd);
    }
    buffer_deinit(&path);
}

void database_writer_publish(struct database_writer *writer)
{
    close_under_final_name(writer, false);
    /* The draft stays only if its rows could not be written. */
    if (writer->draft.file)
        return;
    if (is_in_place(writer)) {
        connect(writer, writer->path, "PRAGMA journal_mode = DELETE");
        /* This opens the journal for good. SQLite would refuse to once the file was removed. */
        tables_prepare(&writer->tables);
        if (is_in_place(writer))
            database_writer_commit(writer);
    }
    if (!is_in_place(writer))
        go_on_in_scratch_file(writer);
}

static bool save_as(const struct database_writer *writer, char *path, struct error *error)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    struct destination out;
    if (!destination_open_draft(&out, path, "a database", error))
        return false;
    out.failure = copy_contents(writer->fd, fileno(out.file)) ? 0 : errno;
    return destination_close(&out, error);
}

/* For a recording that was removed while it was written, as by `git clean` or `make clean`. */
static bool put_back(struct database_writer *writer, struct error *error)
{
    struct error cause;
    if (save_as(writer, writer->home.data, &cause))
        return true;
    struct buffer path = {0};
    int fd = create_scratch_file(&path);
    bool is_saved = fd >= 0 && copy_contents(writer->fd, fd);
    fail(error, "the recording was removed while it was being made, and now: %s; %s %s",
         cause.message, is_saved ? "it is saved as" : "nor could it be saved as", path.data);
    if (fd >= 0)
        close(fd);
    buffer_deinit(&path);
    return false;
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
