/* Loads rows into a table of Trino or Presto. See docs/sql.md. */
#ifndef OUTPUT_TRINO_LOADER_H
#define OUTPUT_TRINO_LOADER_H

#include "formats/row_writer.h"

/* Makes the table if it is missing. The job's answer is the table's name. */
row_writer_maker create_trino_writer;

#endif
