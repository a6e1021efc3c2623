/* The text of `perf script`, in any encoding. */
#include "harness.h"

void fuzz(struct slice input)
{
    run_some_command(input.size, file_holding(input), "testdata/unwind");
}
