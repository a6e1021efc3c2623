/* A binary that a recording names. The recording has no build id, so any file is taken for it. */
#include <stdio.h>
#include <unistd.h>

#include "harness.h"

static char folder[] = "/tmp/syscollapse-fuzz-XXXXXX";
static char link_path[sizeof folder + sizeof "/bare"];

static void tidy(void)
{
    unlink(link_path);
    rmdir(folder);
}

void fuzz(struct slice input)
{
    const char *binary = file_holding(input);
    if (!link_path[0]) {
        REQUIRE(mkdtemp(folder) && atexit(tidy) == 0);
        snprintf(link_path, sizeof link_path, "%s/bare", folder);
        REQUIRE(symlink(binary, link_path) == 0);
    }
    run_some_command(0, "testdata/unwind/pipe.data", folder);
}
