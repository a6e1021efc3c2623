#include "util/sql.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "util/file.h"

enum {
    WRITER_PATIENCE_MILLISECONDS = 10000
};

/* Call right after the library, while errno is still that of its last syscall. */
static bool check(struct sql *sql, int status)
{
    if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE)
        return true;
    int kind = status & 0xff;
    if (kind == SQLITE_NOMEM)
        out_of_memory();
    int system_error = sqlite3_system_errno(sql->handle);
    if (kind == SQLITE_FULL || (kind == SQLITE_IOERR && !system_error))
        system_error = kind == SQLITE_FULL ? ENOSPC : errno;
    bool is_systems = kind == SQLITE_FULL || kind == SQLITE_IOERR || kind == SQLITE_CANTOPEN;
    snprintf(sql->cause, sizeof sql->cause, "%s",
             is_systems && system_error ? strerror(system_error) : sqlite3_errmsg(sql->handle));
    sql->failure = kind == SQLITE_BUSY       ? SQL_LOCKED
                   : kind == SQLITE_READONLY ? SQL_NEEDS_RECOVERY
                                             : SQL_FAILED;
    return false;
}

void sql_open(struct sql *sql, const char *path, enum sql_access access)
{
    *sql = (struct sql){0};
    /* SQLite gives names such as "file:a" and ":memory:" a meaning. */
    struct buffer plain = {0};
    buffer_printf(&plain, "%s%s", path[0] == '/' ? "" : "./", path);
    int flags = access == SQL_READ ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE;
    bool ok = check(sql, sqlite3_open_v2(buffer_string(&plain), &sql->handle,
                                         flags | SQLITE_OPEN_NOMUTEX, NULL));
    buffer_deinit(&plain);
    if (!ok)
        return;
    /* A reader that looks in between two connections must not end a recording. */
    if (access != SQL_READ)
        sqlite3_busy_timeout(sql->handle, WRITER_PATIENCE_MILLISECONDS);
    sqlite3_drop_modules(sql->handle, NULL);
    sqlite3_db_config(sql->handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(sql->handle, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_db_config(sql->handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
}

void sql_close(struct sql *sql)
{
    for (sqlite3_stmt *statement;
         sql->handle && (statement = sqlite3_next_stmt(sql->handle, NULL));)
        sqlite3_finalize(statement);
    sqlite3_close(sql->handle);
    sql->handle = NULL;
}

void sql_run(struct sql *sql, const char *text)
{
    if (!sql->failure)
        check(sql, sqlite3_exec(sql->handle, text, NULL, NULL, NULL));
}

sqlite3_stmt *sql_prepare(struct sql *sql, const char *text)
{
    sqlite3_stmt *statement = NULL;
    if (!sql->failure)
        check(sql, sqlite3_prepare_v2(sql->handle, text, -1, &statement, NULL));
    return statement;
}

sqlite3_stmt *sql_prepare_insertion(struct sql *sql, struct sql_insertion insertion, size_t rows)
{
    struct buffer text = {0};
    buffer_printf(&text, "INSERT OR REPLACE INTO %s VALUES ", insertion.target);
    for (size_t row = 0; row < rows; row++) {
        buffer_printf(&text, "%s(%s?", row ? "," : "", insertion.numbers_rows ? "NULL," : "");
        for (size_t column = 1; column < insertion.columns; column++)
            buffer_add(&text, SLICE(",?"));
        buffer_add_char(&text, ')');
    }
    sqlite3_stmt *statement = sql_prepare(sql, buffer_string(&text));
    buffer_deinit(&text);
    return statement;
}

static int bind(sqlite3_stmt *statement, int position, const struct sql_value *value)
{
    switch (value->kind) {
    case SQL_INTEGER:
        return sqlite3_bind_int64(statement, position, value->integer);
    case SQL_REAL:
        return sqlite3_bind_double(statement, position, value->real);
    case SQL_TEXT:
        return sqlite3_bind_text64(statement, position, value->bytes.data, value->bytes.size,
                                   SQLITE_STATIC, SQLITE_UTF8);
    case SQL_BLOB:
        return sqlite3_bind_blob64(statement, position, value->bytes.data, value->bytes.size,
                                   SQLITE_STATIC);
    default:
        return sqlite3_bind_null(statement, position);
    }
}

void sql_bind(struct sql *sql, sqlite3_stmt *statement, size_t index, const struct sql_value *value)
{
    if (!sql->failure)
        check(sql, bind(statement, (int)index + 1, value));
}

void sql_restart(sqlite3_stmt *statement)
{
    sqlite3_reset(statement);
}

void sql_execute(struct sql *sql, sqlite3_stmt *statement, const struct sql_value *values,
                 size_t count)
{
    for (size_t i = 0; i < count; i++)
        sql_bind(sql, statement, i, &values[i]);
    if (sql->failure)
        return;
    check(sql, sqlite3_step(statement));
    sqlite3_reset(statement);
}

static struct sql_value value_of(sqlite3_value *value)
{
    int type = sqlite3_value_type(value);
    if (type == SQLITE_INTEGER)
        return sql_integer(sqlite3_value_int64(value));
    if (type == SQLITE_FLOAT)
        return (struct sql_value){SQL_REAL, .real = sqlite3_value_double(value)};
    if (type == SQLITE_NULL)
        return (struct sql_value){0};
    const char *data = sqlite3_value_blob(value);
    return (struct sql_value){type == SQLITE_TEXT ? SQL_TEXT : SQL_BLOB,
                              .bytes = {data ? data : "", (size_t)sqlite3_value_bytes(value)}};
}

bool sql_next(struct sql *sql, sqlite3_stmt *statement, struct sql_value *values, size_t count)
{
    if (sql->failure || !statement)
        return false;
    int status = sqlite3_step(statement);
    if (!check(sql, status) || status == SQLITE_DONE)
        return false;
    for (size_t i = 0; i < count; i++)
        values[i] = value_of(sqlite3_column_value(statement, (int)i));
    return true;
}

bool sql_is_being_written(const char *path)
{
    int fd = open_regular_file(path);
    if (fd < 0)
        return false;
    struct flock lock = {.l_type = F_RDLCK, .l_whence = SEEK_SET};
    bool is_locked = fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(fd);
    return is_locked;
}

const char *const sql_journal_suffixes[] = {"-journal", "-wal", "-shm"};

void sql_remove_journals(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(sql_journal_suffixes); i++) {
        struct buffer journal = {0};
        buffer_printf(&journal, "%s%s", path, sql_journal_suffixes[i]);
        unlink(buffer_string(&journal));
        buffer_deinit(&journal);
    }
}
