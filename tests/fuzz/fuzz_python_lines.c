/* CPython's line tables, which come from the memory of the recorded program. */
#include "harness.h"
#include "runtime/python/line_table.h"

void fuzz(struct slice input)
{
    static const int32_t first_lines[] = {INT32_MIN, 1, INT32_MAX};
    for (unsigned minor = 9; minor <= 11; minor++)
        for (size_t i = 0; i < COUNT_OF(first_lines); i++)
            for (uint64_t offset = 1; offset; offset <<= 4)
                REQUIRE(python_line_at(input, minor, first_lines[i], offset) <= INT32_MAX);
}
