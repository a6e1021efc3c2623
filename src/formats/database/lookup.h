/* The small tables of a recording, loaded into the store and found by their ids in the file. */
#ifndef FORMATS_DATABASE_LOOKUP_H
#define FORMATS_DATABASE_LOOKUP_H

#include "formats/database/sample_layout.h"
#include "input/reading.h"
#include "util/packed_table.h"
#include "util/sql.h"

struct stored_syscall {
    const struct syscall *known; /* NULL if this release has no such operation. */
    string_id name;              /* Only then. */
    uint64_t calls;
};

/* From the ids in a file to those of the store. */
struct id_map {
    struct homes dense;  /* Each plus 1; or 0. */
    struct table sparse; /* For ids that are far from all others. */
    size_t count;
};

struct lookup {
    struct sql *sql;
    const struct reading *reading;
    struct sample_layout layout;
    struct id_map names, frames, stacks;
    struct table threads;  /* -> struct origin */
    struct table events;   /* -> const struct event_type * */
    struct table syscalls; /* -> struct stored_syscall */
    struct sqlite3_stmt *branch_query;
    struct buffer branches; /* Of the current row. */
    uint64_t broken_references;
    struct error first_failure;
};

/* Also declares the events to the sink. */
void lookup_init(struct lookup *lookup, struct sql *sql, const struct reading *reading);
void lookup_deinit(struct lookup *lookup);

/* The value for an id. NULL for a NULL id; and for one that the table lacks, which is counted. */
void *lookup_find(struct lookup *lookup, const struct table *table, struct sql_value id);

/* As lookup_find, for the id of a name, frame or stack. It gives 0 in place of NULL. */
uint32_t lookup_id(struct lookup *lookup, const struct id_map *map, struct sql_value id);

/*
 * A branch stack, as in struct cpu_state, until the next call. Too many are distinct to be loaded.
 */
struct slice lookup_branches(struct lookup *lookup, struct sql_value id);

/* Call after reading a table. Puts a failure into health, so that the next can be tried. */
void lookup_end_table(struct lookup *lookup, const char *table);

static inline int64_t integer_or(struct sql_value value, int64_t otherwise)
{
    return value.kind == SQL_INTEGER ? value.integer : otherwise;
}

static inline struct slice text_or_empty(struct sql_value value)
{
    return value.kind == SQL_TEXT || value.kind == SQL_BLOB ? value.bytes : SLICE("");
}

#endif
