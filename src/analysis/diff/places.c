#include "analysis/diff/places.h"

#include "analysis/diff/score.h"

/* A file or a source line. */
struct named_sums {
    string_id key;
    struct both sums;
};

static struct profile_row row_of_side(const struct comparison *comparison, enum side_name side,
                                      struct pair_row row)
{
    return profile_row(&comparison->job->sides[side].summary->profile, row.row);
}

static void add_row(const struct comparison *comparison, struct packed_table *places,
                    string_id name, enum side_name side, const struct profile_row *row)
{
    struct both sums = {0};
    weigh_row(&comparison->ground, row, sums.of[side]);
    add_both(&((struct named_sums *)packed_table_at(places, &name))->sums, &sums);
}

static struct named_sums place_at(const struct packed_table *places, uint32_t id)
{
    struct named_sums place;
    PACKED_GET(&places->records, id, place);
    return place;
}

/* The name of the place that grew most; or `otherwise`, if none did. */
static string_id most_grown(const struct comparison *comparison, uint32_t pair,
                            const struct packed_table *places, enum side_name to,
                            string_id otherwise)
{
    enum family family = pair_key_at(&comparison->pairs, pair).family;
    string_id best = otherwise;
    double most = 0;
    for (uint32_t id = 0; id < places->count; id++) {
        struct named_sums place = place_at(places, id);
        double score = score_of(comparison, family, &place.sums, other_side(to), to);
        best = score > most ? place.key : best;
        most = score > most ? score : most;
    }
    return best;
}

string_id changed_file(const struct comparison *comparison, uint32_t pair, enum side_name to)
{
    struct pair own = pair_at(&comparison->pairs, pair);
    struct packed_table places;
    PACKED_TABLE_INIT(&places, struct named_sums);
    for (enum side_name side = BASE; side < SIDE_COUNT; side++) {
        for (struct pair_row each = {.previous = own.last_rows[side]}; each.previous;) {
            each = pair_row_at(&comparison->pairs, each.previous);
            struct profile_row row = row_of_side(comparison, side, each);
            add_row(comparison, &places, each.file, side, &row);
        }
    }
    string_id file = most_grown(comparison, pair, &places, to, own.files[to]);
    packed_table_deinit(&places);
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
    return source_in(comparison, side, pair_at(&comparison->pairs, pair).stacks[side], function);
}

struct amounts {
    uint64_t calls, bytes;
};

static struct amounts amounts_of(struct both sums, enum side_name side)
{
    return (struct amounts){sums.of[side][WEIGHT_CALLS], sums.of[side][WEIGHT_BYTES]};
}

/* An edit shifts lines, and a baseline has none, so a line is known by its amounts. */
static void forget_steady(struct packed_table *places, enum side_name to)
{
    struct table before;
    table_init(&before, 0);
    for (uint32_t id = 0; id < places->count; id++) {
        struct amounts amounts = amounts_of(place_at(places, id).sums, other_side(to));
        table_intern(&before, KEY_OF(amounts));
    }
    for (uint32_t id = 0; id < places->count; id++) {
        struct named_sums *place = packed_array_at(&places->records, id);
        struct amounts amounts = amounts_of(place->sums, to);
        if (table_find(&before, KEY_OF(amounts)) != TABLE_MISSING)
            place->sums = (struct both){0};
    }
    table_deinit(&before);
}

string_id changed_source(const struct comparison *comparison, uint32_t pair, enum side_name to,
                         const struct frame *function, string_id file)
{
    const struct side *sides = comparison->job->sides;
    struct pair own = pair_at(&comparison->pairs, pair);
    struct packed_table places;
    PACKED_TABLE_INIT(&places, struct named_sums);
    string_id source = busiest_source(comparison, pair, to, function);
    for (enum side_name side = BASE; side < SIDE_COUNT; side++) {
        for (struct pair_row each = {.previous = own.last_rows[side]}; each.previous;) {
            each = pair_row_at(&comparison->pairs, each.previous);
            if (each.file != file)
                continue;
            struct profile_row row = row_of_side(comparison, side, each);
            string_id line = store_add_string(
                sides[to].sites->store,
                store_string(sides[side].sites->store,
                             source_in(comparison, side, row.key.stack, function)));
            add_row(comparison, &places, line, side, &row);
            source = side == to ? line : source;
        }
    }
    forget_steady(&places, to);
    source = most_grown(comparison, pair, &places, to, source);
    packed_table_deinit(&places);
    return source;
}
