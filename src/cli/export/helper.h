/*
 * libhdf5 and libcurl each take 10 ms to load. So each is linked only into a helper, which is this
 * whole program with one more writer, and takes the place of the process when that is needed.
 */
#ifndef CLI_EXPORT_HELPER_H
#define CLI_EXPORT_HELPER_H

#include "formats/row_writer.h"

struct helper {
    const char *program;
    const char *purpose;
    const char *package; /* The Debian package that its build needs. */
};

extern const struct helper hdf5_helper, trino_helper;

/* Each program defines it, in cli/programs/. In the main one, both members are NULL. */
extern const struct linked_writer {
    const struct helper *helper;
    row_writer_maker *create;
} linked_writer;

/* If this program is not the helper, this runs it with `arguments`, or fails and gives NULL. */
row_writer_maker *writer_of_helper(const struct helper *helper, char **arguments,
                                   struct error *error);

#endif
