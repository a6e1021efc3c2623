/*
 * SQLite, with a failure that sticks: after the first, every call does nothing, so a caller can
 * check once. One thread at a time may use a connection.
 */
#ifndef UTIL_SQL_H
#define UTIL_SQL_H

#include <stdint.h>

#include "util/memory.h"
#include "util/slice.h"

enum sql_failure {
    SQL_FINE,
    SQL_LOCKED,
    SQL_NEEDS_RECOVERY, /* A writer died, and its journal can be played back only by another. */
    SQL_FAILED,
};

struct sql {
    struct sqlite3 *handle;
    enum sql_failure failure;
    char cause[160];
};

enum sql_access {
    SQL_READ,
    SQL_WRITE,
};

/*
 * The file must exist. Its views and triggers are never run, since it may come from anyone.
 * Call sql_close even if this fails.
 */
void sql_open(struct sql *sql, const char *path, enum sql_access access);

/* Rolls back what is not committed, and ends all statements. */
void sql_close(struct sql *sql);

/* Runs any number of statements. */
void sql_run(struct sql *sql, const char *text);

/* NULL on failure, which the calls below accept. */
struct sqlite3_stmt *sql_prepare(struct sql *sql, const char *text);

struct sql_insertion {
    const char *target; /* A table, and perhaps its columns in brackets. */
    size_t columns;     /* That are parameters. */
    bool numbers_rows;  /* The first column is no parameter, but a rowid that SQLite chooses. */
};

/* An INSERT OR REPLACE of so many rows. */
struct sqlite3_stmt *sql_prepare_insertion(struct sql *sql, struct sql_insertion insertion,
                                           size_t rows);

/* A zeroed one is NULL. */
struct sql_value {
    enum {
        SQL_NULL,
        SQL_INTEGER,
        SQL_REAL,
        SQL_TEXT,
        SQL_BLOB
    } kind;
    union {
        int64_t integer;
        double real;
        struct slice bytes;
    };
};

static inline struct sql_value sql_integer_if(bool is_known, int64_t integer)
{
    return (struct sql_value){is_known ? SQL_INTEGER : SQL_NULL, .integer = integer};
}

static inline struct sql_value sql_integer(int64_t integer)
{
    return sql_integer_if(true, integer);
}

static inline struct sql_value sql_text(struct slice text)
{
    return (struct sql_value){SQL_TEXT, .bytes = text};
}

/* Sets a parameter, counting from 0, for all later runs. A text is borrowed. */
void sql_bind(struct sql *sql, struct sqlite3_stmt *statement, size_t index,
              const struct sql_value *value);

/* Makes a query start again. */
void sql_restart(struct sqlite3_stmt *statement);

/* Runs a statement that gives no rows, with `values` as its first parameters. */
void sql_execute(struct sql *sql, struct sqlite3_stmt *statement, const struct sql_value *values,
                 size_t count);

#define SQL_EXECUTE(sql, statement, ...)                                 \
    sql_execute(sql, statement, (const struct sql_value[]){__VA_ARGS__}, \
                COUNT_OF(((const struct sql_value[]){__VA_ARGS__})))

/* Gives the next row's first `count` values, which are valid until the next call. */
bool sql_next(struct sql *sql, struct sqlite3_stmt *statement, struct sql_value *values,
              size_t count);

/* Whether another process is in the middle of writing to the database at `path`. */
bool sql_is_being_written(const char *path);

/* Removes the journals beside `path`, which SQLite would apply to any new database of that name. */
void sql_remove_journals(const char *path);

/* Of the files that SQLite looks for beside a database. */
extern const char *const sql_journal_suffixes[3];

#endif
