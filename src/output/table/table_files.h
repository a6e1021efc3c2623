/* Writes rows as flat files: NAME.EXT, and beside it NAME.frames.EXT and NAME.branches.EXT. */
#ifndef OUTPUT_TABLE_TABLE_FILES_H
#define OUTPUT_TABLE_TABLE_FILES_H

#include "formats/row_writer.h"

row_writer_maker create_csv_writer;
row_writer_maker create_parquet_writer;

#endif
