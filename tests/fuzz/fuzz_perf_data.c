#include "harness.h"

void fuzz(struct slice input)
{
    if (slice_starts(input, "PERFILE2"))
        run_some_command(input.size, file_holding(input), "testdata/unwind");
}
