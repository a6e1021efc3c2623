/*
 * Writes rows as HDF5 for pandas: a table for each event, and two for stacks. See docs/export.md.
 */
#ifndef OUTPUT_HDF5_EVENT_TABLES_H
#define OUTPUT_HDF5_EVENT_TABLES_H

#include "formats/row_writer.h"

row_writer_maker create_hdf5_writer;

#endif
