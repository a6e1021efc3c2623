/* The lists of symbols that come as text. */
#include "harness.h"
#include "stack/binary/symbol_list.h"

static void look_up_all(struct symbol_table *table)
{
    symbol_table_finish(table);
    for (size_t i = 0; i < 2 * table->count; i++) {
        uint64_t address = i % 2 ? table->symbols[i / 2].end - 1 : table->symbols[i / 2].start;
        const struct symbol *found = symbol_table_find(table, address);
        REQUIRE(!found ||
                (found->start <= address && address < found->end && !strchr(found->name, '\n')));
    }
    symbol_table_deinit(table);
}

void fuzz(struct slice input)
{
    for (int kind = 0; kind < 3; kind++) {
        struct buffer text = {0};
        struct symbol_table table = {0};
        buffer_add(&text, input);
        if (kind == 0)
            parse_perf_map(&text, &table);
        else
            parse_kallsyms(&text, kind == 1 ? SLICE("") : SLICE("_text"), 0x1000, &table);
        look_up_all(&table);
        buffer_deinit(&text);
    }
}
