#include "analysis/diff/places.h"

#include "analysis/diff/score.h"

static const struct pair_row *row_at(const struct pairs *pairs, uint32_t number)
{
    return number ? &pairs->rows[number - 1] : NULL;
}

static const struct pair_row *last_row(const struct pairs *pairs, uint32_t pair,
                                       enum side_name side)
{
    return row_at(pairs, pair_at(pairs, pair)->last_rows[side]);
}

static void add_row(const struct comparison *comparison, struct table *places, struct slice name,
                    enum side_name side, const struct pair_row *row)
{
    struct both sums = {0};
    weigh_row(&comparison->ground, row->row, sums.of[side]);
    add_both(table_at(places, name), &sums);
}

/* The name of the place that grew most; its data is NULL if none did. */
static struct slice most_grown(const struct comparison *comparison, uint32_t pair,
                               const struct table *places, enum side_name to)
{
    struct slice best = {0};
    double most = 0;
    for (uint32_t id = 0; id < places->count; id++) {
        double score = score_of(comparison, pair_key_at(&comparison->pairs, pair)->family,
                                table_value(places, id), other_side(to), to);
        best = score > most ? table_key(places, id) : best;
        most = score > most ? score : most;
    }
    return best;
}

string_id changed_file(const struct comparison *comparison, uint32_t pair, enum side_name to)
{
    const struct pairs *pairs = &comparison->pairs;
    struct table places;
    table_init(&places, sizeof(struct both));
    for (enum side_name side = BASE; side < SIDE_COUNT; side++)
        for (const struct pair_row *row = last_row(pairs, pair, side); row;
             row = row_at(pairs, row->previous))
            add_row(comparison, &places, KEY_OF(row->file), side, row);
    string_id file = pair_at(pairs, pair)->files[to];
    struct slice grown = most_grown(comparison, pair, &places, to);
    if (grown.data)
        memcpy(&file, grown.data, sizeof file);
    table_deinit(&places);
    return file;
}

static string_id source_in(const struct comparison *comparison, enum side_name side, stack_id stack,
                           const struct frame *function)
{
    const struct store *store = &comparison->pairs.store;
    return source_of_function(comparison->job->sides[side].sites, stack,
                              store_string(store, function->symbol),
                              store_string(store, function->source).data);
}

string_id busiest_source(const struct comparison *comparison, uint32_t pair, enum side_name side,
                         const struct frame *function)
{
    return source_in(comparison, side, pair_at(&comparison->pairs, pair)->stacks[side], function);
}

struct amounts {
    uint64_t calls, bytes;
};

static struct amounts amounts_of(const struct both *sums, enum side_name side)
{
    return (struct amounts){sums->of[side][WEIGHT_CALLS], sums->of[side][WEIGHT_BYTES]};
}

/* An edit shifts lines, and a baseline has none, so a line is known by its amounts. */
static void forget_steady(struct table *places, enum side_name to)
{
    struct table before;
    table_init(&before, 0);
    for (uint32_t id = 0; id < places->count; id++) {
        struct amounts amounts = amounts_of(table_value(places, id), other_side(to));
        table_intern(&before, KEY_OF(amounts));
    }
    for (uint32_t id = 0; id < places->count; id++) {
        struct both *sums = table_value(places, id);
        struct amounts amounts = amounts_of(sums, to);
        if (table_find(&before, KEY_OF(amounts)) != TABLE_MISSING)
            *sums = (struct both){0};
    }
    table_deinit(&before);
}

string_id changed_source(const struct comparison *comparison, uint32_t pair, enum side_name to,
                         const struct frame *function, string_id file)
{
    const struct diff_job *job = comparison->job;
    const struct pairs *pairs = &comparison->pairs;
    struct table places;
    table_init(&places, sizeof(struct both));
    string_id source = busiest_source(comparison, pair, to, function);
    for (enum side_name side = BASE; side < SIDE_COUNT; side++) {
        for (const struct pair_row *row = last_row(pairs, pair, side); row;
             row = row_at(pairs, row->previous)) {
            if (row->file != file)
                continue;
            string_id own = source_in(comparison, side, row->row->key.stack, function);
            add_row(comparison, &places, store_string(job->sides[side].sites->store, own), side,
                    row);
            source = side == to ? own : source;
        }
    }
    forget_steady(&places, to);
    struct slice grown = most_grown(comparison, pair, &places, to);
    if (grown.data)
        source = store_add_string(job->sides[to].sites->store, grown);
    table_deinit(&places);
    return source;
}
