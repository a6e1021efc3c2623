/* The three forms in which CPython maps bytecode to lines. */
#ifndef RUNTIME_PYTHON_LINE_TABLE_H
#define RUNTIME_PYTHON_LINE_TABLE_H

#include <stdint.h>

#include "util/slice.h"

/* The line of the instruction at a byte offset. 0 if it has none, or the table ends before it. */
uint32_t python_line_at(struct slice table, unsigned minor, int32_t first_line, uint64_t offset);

#endif
