/* A runtime's description of its generated code. */
#include "harness.h"
#include "stack/binary/jitdump.h"

void fuzz(struct slice input)
{
    struct symbol_table table = {0};
    struct error error;
    parse_jitdump(input, &table, &error);
    for (size_t i = 0; i < table.count; i++) {
        const struct symbol *found = symbol_table_find(&table, table.symbols[i].start);
        REQUIRE(!found || found->name + strlen(found->name) < slice_end(input));
    }
    symbol_table_deinit(&table);
}
