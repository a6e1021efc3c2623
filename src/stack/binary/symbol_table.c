#include "stack/binary/symbol_table.h"

#include <stdlib.h>

#include "util/memory.h"

/* How many symbols before the nearest one may still cover an address. */
enum {
    MAX_OVERLAPS = 16
};

enum {
    DIGIT_BITS = 11,
    DIGIT_VALUES = 1 << DIGIT_BITS,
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

static size_t digit_of(const struct symbol *symbol, unsigned shift)
{
    return symbol->start >> shift & (DIGIT_VALUES - 1);
}

static void sort_by_digit(const struct symbol *from, struct symbol *to, size_t count,
                          unsigned shift)
{
    size_t places[DIGIT_VALUES + 1] = {0};
    for (size_t i = 0; i < count; i++)
        places[digit_of(&from[i], shift) + 1]++;
    for (size_t digit = 1; digit < DIGIT_VALUES; digit++)
        places[digit] += places[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[places[digit_of(&from[i], shift)]++] = from[i];
}

/* A stable radix sort. Starts differ in few bits, so it takes a fraction of qsort's time. */
static void sort_by_start(struct symbol_table *table)
{
    uint64_t differing = 0;
    for (size_t i = 1; i < table->count; i++)
        differing |= table->symbols[i].start ^ table->symbols[0].start;
    struct symbol *spare = must_realloc(NULL, table->count, sizeof *spare);
    for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
        if (!(differing >> shift & (DIGIT_VALUES - 1)))
            continue;
        struct symbol *sorted = spare;
        sort_by_digit(table->symbols, sorted, table->count, shift);
        spare = table->symbols;
        table->symbols = sorted;
    }
    table->capacity = table->count;
    free(spare);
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
        sort_by_start(table);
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

struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address)
{
    /* Without a branch to mispredict, but with both of the next places fetched. */
    size_t after = 0;
    for (size_t count = table->count; count; count /= 2) {
        __builtin_prefetch(table->symbols + after + count / 4);
        __builtin_prefetch(table->symbols + after + count - count / 4);
        after += table->symbols[after + count / 2].start <= address ? count - count / 2 : 0;
    }

    struct symbol *found = NULL;
    for (size_t back = 1; back <= after && back <= MAX_OVERLAPS; back++) {
        struct symbol *symbol = &table->symbols[after - back];
        if (address < symbol->end && (!found || symbol->age < found->age))
            found = symbol;
        if (found && found->age == 0)
            break;
    }
    return found;
}
