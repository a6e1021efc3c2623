/* What the writer and the reader of a recording database agree on. See docs/database.md. */
#ifndef FORMATS_DATABASE_FORMAT_H
#define FORMATS_DATABASE_FORMAT_H

#include "formats/stored_health.h"
#include "model/columns.h"

#define DEFAULT_RECORDING "syscollapse.db"

#define RECORDING_APPLICATION_ID 0x53595343 /* "SYSC" */
#define RECORDING_VERSION newest_column_version()

/* The columns of `frame_rows`, as SQL and in the same order as numbers. */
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
