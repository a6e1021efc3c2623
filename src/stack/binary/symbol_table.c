#include "stack/binary/symbol_table.h"

#include <stdlib.h>

#include "util/memory.h"

/* How many symbols before the nearest one may still cover an address. */
enum {
    MAX_OVERLAPS = 16
};

void symbol_table_deinit(struct symbol_table *table)
{
    free(table->symbols);
    *table = (struct symbol_table){0};
}

void symbol_table_add(struct symbol_table *table, struct symbol symbol)
{
    RESERVE(table->symbols, table->capacity, table->count + 1);
    table->symbols[table->count++] = symbol;
}

static int compare_starts(const void *first, const void *second)
{
    const struct symbol *a = first;
    const struct symbol *b = second;
    return (a->start > b->start) - (a->start < b->start);
}

static bool is_better_name(const struct symbol *a, const struct symbol *b)
{
    if (a->age != b->age)
        return a->age < b->age;
    if (a->is_unsized != b->is_unsized)
        return b->is_unsized;
    if (a->is_local != b->is_local)
        return b->is_local;
    if (strspn(a->name, "_") != strspn(b->name, "_"))
        return strspn(a->name, "_") < strspn(b->name, "_");
    if (strcspn(a->name, "@") != strcspn(b->name, "@"))
        return strcspn(a->name, "@") < strcspn(b->name, "@");
    return strcmp(a->name, b->name) < 0;
}

static bool is_sorted(const struct symbol_table *table)
{
    for (size_t i = 1; i < table->count; i++)
        if (table->symbols[i - 1].start > table->symbols[i].start)
            return false;
    return true;
}

static void mark_contested(struct symbol_table *table)
{
    struct symbol *furthest = table->symbols;
    for (size_t i = 1; i < table->count; i++) {
        struct symbol *next = &table->symbols[i];
        if (next->age != furthest->age && next->start < furthest->end) {
            next->is_contested = furthest->is_contested || strcmp(next->name, furthest->name) != 0;
            furthest->is_contested = next->is_contested;
        }
        furthest = next->end > furthest->end ? next : furthest;
    }
}

void symbol_table_finish(struct symbol_table *table)
{
    if (!is_sorted(table))
        qsort(table->symbols, table->count, sizeof *table->symbols, compare_starts);
    mark_contested(table);

    size_t kept = table->count > 0;
    for (size_t i = 1; i < table->count; i++) {
        struct symbol *last = &table->symbols[kept - 1];
        const struct symbol *next = &table->symbols[i];
        if (next->start == last->start) {
            if (is_better_name(next, last))
                *last = *next;
        } else if (last->is_unsized || !next->is_unsized || next->start >= last->end) {
            /* What is left out here is a label inside a function. */
            if (last->is_unsized && last->end > next->start)
                last->end = next->start;
            table->symbols[kept++] = *next;
        }
    }
    table->count = kept;
}

const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address)
{
    size_t after = 0;
    for (size_t end = table->count; after < end;) {
        size_t middle = after + (end - after) / 2;
        if (table->symbols[middle].start <= address)
            after = middle + 1;
        else
            end = middle;
    }

    const struct symbol *found = NULL;
    for (size_t back = 1; back <= after && back <= MAX_OVERLAPS; back++) {
        const struct symbol *symbol = &table->symbols[after - back];
        if (address < symbol->end && (!found || symbol->age < found->age))
            found = symbol;
    }
    return found;
}
