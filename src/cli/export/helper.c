#include "cli/export/helper.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

const struct helper hdf5_helper = {"syscollapse-hdf5", "HDF5", "libhdf5-dev"};
const struct helper trino_helper = {"syscollapse-trino", "Trino and Presto",
                                    "libcurl4-openssl-dev"};

/* Where it was built, and where `make install` puts it. */
static const char *const folders[] = {"", "../libexec/syscollapse/"};

row_writer_maker *writer_of_helper(const struct helper *helper, char **arguments,
                                   struct error *error)
{
    if (linked_writer.helper == helper)
        return linked_writer.create;

    char own[PATH_MAX];
    ssize_t size = readlink("/proc/self/exe", own, sizeof own);
    struct slice program = size > 0 ? (struct slice){own, (size_t)size} : slice_of(arguments[0]);
    struct buffer path = {0};
    int cause = ENOENT;
    for (size_t i = 0; i < COUNT_OF(folders) && cause == ENOENT; i++) {
        buffer_set(&path, slice_between(program.data, slice_basename(program).data));
        buffer_printf(&path, "%s%s", folders[i], helper->program);
        execv(buffer_string(&path), arguments);
        cause = errno;
    }
    if (cause == ENOENT)
        fail(error, "this syscollapse lacks %s, its helper for %s; install %s and build it again",
             helper->program, helper->purpose, helper->package);
    else
        fail(error, "cannot run %s: %s", buffer_string(&path), strerror(cause));
    buffer_deinit(&path);
    return NULL;
}
