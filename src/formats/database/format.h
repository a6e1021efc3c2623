/* What the writer and the reader of a recording database agree on. See docs/database.md. */
#ifndef FORMATS_DATABASE_FORMAT_H
#define FORMATS_DATABASE_FORMAT_H

#include "formats/stored_health.h"
#include "model/columns.h"

#define DEFAULT_RECORDING "syscollapse.db"

#define RECORDING_APPLICATION_ID 0x53595343 /* "SYSC" */
/* A reader of version 1 would overlook doubts that version 2 has in `health` and `facts`. */
#define RECORDING_VERSION (newest_column_version() > 2 ? newest_column_version() : 2)

/*
 * The columns of two tables, as SQL and in the same order as numbers. Statements on `sample_rows`
 * have the operation's columns before these.
 */
#define SAMPLE_COLUMNS \
    "id, time, event, thread, cpu, stack, period, syscall, ip, mode, place, branch_stack, fields"

enum sample_column {
    COLUMN_ID,
    COLUMN_TIME,
    COLUMN_EVENT,
    COLUMN_THREAD,
    COLUMN_CPU,
    COLUMN_STACK,
    COLUMN_PERIOD,
    COLUMN_SYSCALL,
    COLUMN_IP, /* From here on, only tables need them. */
    COLUMN_MODE,
    COLUMN_PLACE,
    COLUMN_BRANCH_STACK,
    COLUMN_FIELDS,
    SAMPLE_COLUMN_COUNT,
};

#define FRAME_COLUMNS                                                                       \
    "id, function, symbol, symbol_offset, binary, address, source_file, line, is_inlined, " \
    "is_kernel, is_jit"

enum frame_column {
    FRAME_COLUMN_ID,
    FRAME_COLUMN_FUNCTION,
    FRAME_COLUMN_SYMBOL,
    FRAME_COLUMN_OFFSET,
    FRAME_COLUMN_BINARY,
    FRAME_COLUMN_ADDRESS,
    FRAME_COLUMN_SOURCE_FILE,
    FRAME_COLUMN_LINE,
    FRAME_COLUMN_IS_INLINED,
    FRAME_COLUMN_IS_KERNEL,
    FRAME_COLUMN_IS_JIT,
    FRAME_COLUMN_COUNT,
};

/* A row of `health` that is 1 until the writer has finished. */
#define HEALTH_UNFINISHED "unfinished"

#endif
