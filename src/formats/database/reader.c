#include "formats/database/reader.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/database/contents.h"
#include "formats/database/format.h"
#include "input/scratch_copy.h"
#include "util/file.h"

static int64_t read_pragma(struct sql *sql, const char *pragma)
{
    struct sql_value value = {0};
    sql_next(sql, sql_prepare(sql, pragma), &value, 1);
    return value.integer;
}

struct marks {
    int64_t application;
    int64_t version;
};

static struct marks open_recording(struct sql *sql, const char *path, enum sql_access access)
{
    sql_open(sql, path, access);
    /* Without this, SQLite refuses all of a file that is shorter than its header says. */
    sql_run(sql, "PRAGMA writable_schema = ON");
    struct marks marks = {read_pragma(sql, "PRAGMA application_id"), 0};
    marks.version = read_pragma(sql, "PRAGMA user_version");
    return marks;
}

/* A generated column is a program, which could take any time. Returns its table, or NULL. */
static const char *table_with_generated_column(struct sql *sql)
{
    enum {
        HIDDEN_COLUMN = 6
    };
    static const char *const tables[] = {
        "health",      "problems",    "inputs",        "facts",        "syscalls",
        "names",       "event_rows",  "thread_rows",   "frame_rows",   "stack_rows",
        "sample_rows", "branch_rows", "sample_values", "sample_shapes"};
    const char *found = NULL;
    struct buffer pragma = {0};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        pragma.size = 0;
        buffer_printf(&pragma, "PRAGMA table_xinfo(%s)", tables[i]);
        struct sqlite3_stmt *columns = sql_prepare(sql, buffer_string(&pragma));
        for (struct sql_value column[HIDDEN_COLUMN + 1];
             sql_next(sql, columns, column, COUNT_OF(column));)
            found = column[HIDDEN_COLUMN].integer ? tables[i] : found;
        /* Whatever else is wrong with it is reported when it is read. */
        sql->failure = SQL_FINE;
    }
    buffer_deinit(&pragma);
    return found;
}

static bool read_opened(struct sql *sql, struct marks marks, const struct reading *reading,
                        struct error *error)
{
    if (sql->failure == SQL_LOCKED)
        return fail(error, "%s: it is still being written", reading->name);
    if (sql->failure)
        return fail(error, "%s: %s", reading->name, sql->cause);
    if (marks.application != RECORDING_APPLICATION_ID || marks.version < 1)
        return fail(error, "%s: this SQLite database is not a syscollapse recording",
                    reading->name);
    if (marks.version > RECORDING_VERSION)
        return fail(error,
                    "%s: this recording has format version %" PRId64
                    ", and syscollapse " SYSCOLLAPSE_VERSION
                    " reads up to version %d; use a newer syscollapse",
                    reading->name, marks.version, RECORDING_VERSION);
    const char *altered = table_with_generated_column(sql);
    if (altered)
        return fail(error, "%s: table %s has a generated column, which a recording never has",
                    reading->name, altered);
    return read_contents(sql, (int)marks.version, reading, error);
}

/* SQLite looks for these beside the file that a link leads to. */
static void name_companion(struct buffer *name, const char *database, const char *suffix)
{
    char *resolved = realpath(database, NULL);
    name->size = 0;
    buffer_printf(name, "%s%s", resolved ? resolved : database, suffix);
    free(resolved);
}

/* SQLite would open even a FIFO. */
static bool has_odd_companion(const char *database)
{
    struct buffer name = {0};
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(sql_journal_suffixes); i++) {
        name_companion(&name, database, sql_journal_suffixes[i]);
        struct stat status;
        found |= stat(buffer_string(&name), &status) == 0 && !S_ISREG(status.st_mode);
    }
    buffer_deinit(&name);
    return found;
}

/* A journal that ends in its magic number names another file, which SQLite would delete. */
static bool names_super_journal(int fd)
{
    char end[8];
    return pread(fd, end, sizeof end, lseek(fd, 0, SEEK_END) - (off_t)sizeof end) == sizeof end &&
           memcmp(end, "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7", sizeof end) == 0;
}

static void copy_journal(const char *original, const char *copy)
{
    struct buffer from = {0};
    struct buffer to = {0};
    name_companion(&from, original, "-journal");
    name_companion(&to, copy, "-journal");
    int in = open_regular_file(buffer_string(&from));
    int out = in < 0 || names_super_journal(in)
                  ? -1
                  : open(buffer_string(&to), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (out >= 0)
        copy_contents(in, out);
    if (in >= 0)
        close(in);
    if (out >= 0)
        close(out);
    buffer_deinit(&from);
    buffer_deinit(&to);
}

/* For a pipe, and for a file whose journal must be played back, which the user may not write. */
static bool read_copy(struct stream *stream, const char *original, const struct reading *reading,
                      struct error *error)
{
    struct buffer path = {0};
    int fd = create_scratch_file(&path);
    bool ok = copy_to_scratch(stream, fd, reading, error);
    struct sql sql = {0};
    struct marks marks = {0};
    if (ok && original)
        copy_journal(original, path.data);
    if (ok)
        marks = open_recording(&sql, path.data, SQL_WRITE);
    if (fd >= 0) {
        unlink(path.data);
        sql_remove_journals(path.data);
    }

    ok = ok && read_opened(&sql, marks, reading, error);
    sql_close(&sql);
    if (fd >= 0)
        close(fd);
    buffer_deinit(&path);
    return ok;
}

bool database_read(struct stream **stream, const struct reading *reading, struct error *error)
{
    if (!reading->path || mappable_descriptor(*stream) < 0 || has_odd_companion(reading->path))
        return read_copy(*stream, NULL, reading, error);

    struct sql sql;
    struct marks marks = open_recording(&sql, reading->path, SQL_READ);
    bool ok = sql.failure == SQL_NEEDS_RECOVERY ? read_copy(*stream, reading->path, reading, error)
                                                : read_opened(&sql, marks, reading, error);
    sql_close(&sql);
    return ok;
}
