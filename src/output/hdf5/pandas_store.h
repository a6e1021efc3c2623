/* Writes spooled tables with libhdf5, laid out as pandas lays out its appendable frames. */
#ifndef OUTPUT_HDF5_PANDAS_STORE_H
#define OUTPUT_HDF5_PANDAS_STORE_H

#include "output/hdf5/spool.h"

/*
 * Replaces the contents of the file. The names of tables and columns must be identifiers, since
 * they go into pickles. The message of a failure is only its cause.
 */
bool write_pandas_store(const char *path, struct spool *spool, struct slice verdict,
                        bool may_use_threads, struct error *error);

#endif
