#include "output/diff/diff.h"
#include "output/diff/wording.h"
#include "output/report/report_json.h"
#include "util/json_writer.h"

enum {
    DIFF_VERSION = 1
};

static json_t *json_of_family(enum family family)
{
    return family ? json_string(family_table[family].name) : json_null();
}

static json_t *json_of_sides(uint64_t base, uint64_t new)
{
    return json_pack("{sI sI sI}", "before", (json_int_t)base, "after", (json_int_t) new,
                     "difference", (json_int_t) new - (json_int_t)base);
}

/* The least and the most that the true sum can be; the second is null if nothing bounds it. */
static json_t *json_of_range(const struct gate *gate, enum side_name side)
{
    uint64_t most = saturating_add(gate->sums[side], gate->margins[side].missing);
    return json_pack("[I o]",
                     (json_int_t)saturating_subtract(gate->sums[side], gate->margins[side].extra),
                     most == SUM_LIMIT ? json_null() : json_integer((json_int_t)most));
}

static json_t *json_of_gates(const struct gates *gates)
{
    json_t *list = json_array();
    for (const struct gate *gate = gates->all; gate < gates->all + gates->count; gate++) {
        json_t *object = json_pack("{so ss ss sI}", "family", json_of_family(gate->family),
                                   "weight", weight_table[gate->weight].name, "outcome",
                                   outcome_names[gate->outcome], "floor", (json_int_t)gate->floor);
        json_object_update_new(object, json_of_sides(gate->sums[BASE], gate->sums[NEW]));
        json_object_set_new(object, "before_range", json_of_range(gate, BASE));
        json_object_set_new(object, "after_range", json_of_range(gate, NEW));
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *with_sums(json_t *object, const struct comparison *comparison,
                         const struct change *change, enum family family)
{
    const struct both *sums = sums_of_change(change, family);
    for (const struct gate *gate = comparison->gates.all;
         gate < comparison->gates.all + comparison->gates.count; gate++)
        if (gate->family == family)
            json_object_set_new(
                object, weight_table[gate->weight].name,
                json_of_sides(sums->of[BASE][gate->weight], sums->of[NEW][gate->weight]));
    return object;
}

static json_t *json_of_families(const struct comparison *comparison, const struct change *change)
{
    json_t *list = json_array();
    for (enum family family = 0; family < FAMILY_COUNT; family++)
        if (memcmp(&change->by_family[family], &(struct both){0}, sizeof(struct both)) != 0)
            json_array_append_new(list,
                                  with_sums(json_pack("{so}", "family", json_of_family(family)),
                                            comparison, change, family));
    return list;
}

static json_t *json_of_changes(const struct comparison *comparison, const struct changes *changes)
{
    const struct store *store = &comparison->pairs.store;
    json_t *list = json_array();
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->all[i];
        json_t *object = json_pack(
            "{so so so so so so so so}", "site", json_of_text(buffer_slice(&change->label)),
            "function", json_of_text_or_null(store_string(store, change->function)), "through",
            json_of_text_or_null(store_string(store, change->through)), "family",
            json_of_family(change->family), "file",
            json_of_text_or_null(store_string(store, change->file)), "from",
            json_of_text_or_null(buffer_slice(&change->origin_label)), "parts_after",
            json_of_text_or_null(change->fork), "path",
            json_of_text_or_null(buffer_slice(&change->path)));
        if (change->by_family)
            json_object_set_new(object, "families", json_of_families(comparison, change));
        json_array_append_new(list, with_sums(object, comparison, change, change->family));
    }
    return list;
}

static json_t *json_of_apart(const struct comparison *comparison, enum apart apart)
{
    json_t *sides[SIDE_COUNT];
    for (size_t side = 0; side < SIDE_COUNT; side++)
        sides[side] = is_left_out(comparison->job->sides[side].summary->health, apart)
                          ? json_null()
                          : json_integer((json_int_t)comparison->pairs.apart[apart][side]);
    return json_pack("{so so}", "before", sides[BASE], "after", sides[NEW]);
}

static json_t *json_of_filter(const struct comparison *comparison)
{
    if (comparison->filters.size == 0)
        return json_null();
    return json_pack("{so so so}", "options", json_of_text(buffer_slice(&comparison->filters)),
                     "before", json_of_share(&comparison->pairs.shares[BASE]), "after",
                     json_of_share(&comparison->pairs.shares[NEW]));
}

void write_diff_json(const struct diff_output *output)
{
    const struct comparison *comparison = output->comparison;
    json_t *root = json_pack("{si}", "version", DIFF_VERSION);
    json_object_update_new(root, json_of_notes(output->notes));
    json_object_update_new(
        root, json_pack("{ss sf so so so so so}", "verdict", outcome_names[comparison->verdict],
                        "threshold", comparison->job->limits.threshold, "gates",
                        json_of_gates(&comparison->gates), "causes",
                        json_of_changes(comparison, &comparison->culprits[CHANGE_GREW]), "grew",
                        json_of_changes(comparison, &comparison->changes[CHANGE_GREW]), "shrank",
                        json_of_changes(comparison, &comparison->changes[CHANGE_SHRANK]), "moved",
                        json_of_changes(comparison, &comparison->changes[CHANGE_MOVED])));
    for (enum apart apart = 0; apart < APART_COUNT; apart++)
        json_object_set_new(root, apart_table[apart].member, json_of_apart(comparison, apart));
    const struct doubts *doubts = comparison->gates.doubts;
    json_object_set_new(root, "doubts",
                        json_pack("{so so}", "before", json_of_doubts(&doubts[BASE]), "after",
                                  json_of_doubts(&doubts[NEW])));
    json_object_set_new(root, "filter", json_of_filter(comparison));
    struct json_writer out = json_writer_for(output->out->file, JSON_FOR_PEOPLE);
    json_put(&out, NULL, root);
}
