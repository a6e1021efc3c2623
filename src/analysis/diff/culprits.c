#include "analysis/diff/culprits.h"

#include "analysis/diff/common_callers.h"
#include "analysis/diff/score.h"
#include "analysis/diff/wrappers.h"

/* The pairs of one changed site that have one culprit. */
struct part_key {
    uint32_t change;
    frame_id culprit;
};

struct site_part {
    struct both sums;
    uint32_t pair; /* The one that changed most. */
    double pair_score;
    uint32_t culprit_number; /* As in struct change; 0 if it is too small to count. */
};

struct inquiry {
    struct comparison *comparison;
    const struct changes *changes;
    enum side_name from, to;
    uint32_t *change_of_site; /* Its index, plus 1; or 0. */
    struct wrappers wrappers;
    struct common_callers callers;
    uint32_t *part_of_pair; /* Its id, plus 1; or 0. */
    struct table parts;     /* struct part_key -> struct site_part */
};

static const struct change *change_of_pair(const struct inquiry *inquiry, uint32_t pair)
{
    uint32_t number = inquiry->change_of_site[inquiry->comparison->sites.site_of_pair[pair]];
    return number ? &inquiry->changes->all[number - 1] : NULL;
}

/* A caller that logs a line more is still one that did not change. */
static bool has_changed(const struct inquiry *inquiry, uint32_t pair)
{
    const struct change *change = change_of_pair(inquiry, pair);
    struct both sums = pair_at(&inquiry->comparison->pairs, pair).sums;
    if (!change)
        return false;
    FOR_GATES_OF(gate, inquiry->comparison, change->family)
    {
        uint64_t before = sums.of[inquiry->from][gate->weight];
        uint64_t more = saturating_subtract(sums.of[inquiry->to][gate->weight], before);
        uint64_t at_site = saturating_subtract(change->sums.of[inquiry->to][gate->weight],
                                               change->sums.of[inquiry->from][gate->weight]);
        if (more && at_site && (more >= before || more > at_site / NOTABLE_PARTS))
            return true;
    }
    return false;
}

static void find_wrappers(struct inquiry *inquiry)
{
    const struct pairs *pairs = &inquiry->comparison->pairs;
    for (uint32_t id = 0; id < pairs->all.count; id++)
        if (has_changed(inquiry, id))
            wrappers_add_changed(&inquiry->wrappers, pair_key_at(pairs, id).outline);
    for (uint32_t id = 0; id < pairs->all.count; id++)
        if (pair_at(pairs, id).most_calls[BASE] && pair_at(pairs, id).most_calls[NEW] &&
            change_of_pair(inquiry, id) && !has_changed(inquiry, id))
            wrappers_add_steady(&inquiry->wrappers, pair_key_at(pairs, id).outline);
}

static struct stack functions_of(struct inquiry *inquiry, uint32_t pair)
{
    return without_wrappers(&inquiry->wrappers,
                            pair_key_at(&inquiry->comparison->pairs, pair).outline);
}

static void find_common_callers(struct inquiry *inquiry)
{
    uint32_t count = inquiry->comparison->pairs.all.count;
    for (uint32_t id = 0; id < count; id++)
        if (has_changed(inquiry, id))
            common_callers_add_changed(&inquiry->callers, id, functions_of(inquiry, id));
    if (!inquiry->callers.tree.count)
        return;
    for (uint32_t id = 0; id < count; id++)
        if (!has_changed(inquiry, id))
            common_callers_add_other(&inquiry->callers, id, functions_of(inquiry, id));
}

static void split_sites(struct inquiry *inquiry)
{
    const struct pairs *pairs = &inquiry->comparison->pairs;
    for (uint32_t id = 0; id < pairs->all.count; id++) {
        const struct change *change = change_of_pair(inquiry, id);
        if (!change)
            continue;
        struct pair pair = pair_at(pairs, id);
        struct part_key key = {(uint32_t)(change - inquiry->changes->all),
                               common_caller_of(&inquiry->callers, functions_of(inquiry, id))};
        inquiry->part_of_pair[id] = table_intern(&inquiry->parts, KEY_OF(key)) + 1;
        struct site_part *part = table_value(&inquiry->parts, inquiry->part_of_pair[id] - 1);
        add_both(&part->sums, &pair.sums);
        double score = score_of_pair(inquiry->comparison, id, inquiry->to);
        if (score > part->pair_score) {
            part->pair = id;
            part->pair_score = score;
        }
    }
}

static const struct part_key *key_of_part(const struct inquiry *inquiry, uint32_t id)
{
    return (const void *)table_key(&inquiry->parts, id).data;
}

/* Of a changed site. */
struct site_parts {
    struct both sums;
    uint32_t largest;
    double most;
};

static struct site_parts *gather_parts(const struct inquiry *inquiry)
{
    struct site_parts *sites = must_calloc(inquiry->changes->total, sizeof *sites);
    for (uint32_t id = 0; id < inquiry->parts.count; id++) {
        const struct site_part *part = table_value(&inquiry->parts, id);
        struct site_parts *site = &sites[key_of_part(inquiry, id)->change];
        add_both(&site->sums, &part->sums);
        if (part->pair_score > site->most) {
            site->largest = id;
            site->most = part->pair_score;
        }
    }
    return sites;
}

/* Returns the culprit's number. */
static uint32_t add_to_culprit(struct changes *culprits, struct table *numbers,
                               const struct site_changes *sites, struct change part)
{
    /* Without a function of the user's, the site stands for itself. */
    const uint32_t key[] = {part.culprit, part.culprit ? 0 : site_key_at(sites, part.site).site};
    uint32_t number = table_intern(numbers, KEY_OF(key));
    if (number == culprits->total) {
        RESERVE(culprits->all, culprits->capacity, culprits->total + 1);
        culprits->all[culprits->total++] =
            (struct change){.by_family = must_calloc(FAMILY_COUNT, sizeof(struct both))};
    }
    struct change *culprit = &culprits->all[number];
    add_both(&culprit->by_family[part.family], &part.sums);
    part.by_family = culprit->by_family;
    part.number = number + 1;
    if (part.score > culprit->score)
        *culprit = part;
    return part.number;
}

static void join_parts(const struct inquiry *inquiry, struct changes *culprits)
{
    struct site_parts *sites = gather_parts(inquiry);
    struct table numbers;
    table_init(&numbers, 0);
    for (uint32_t id = 0; id < inquiry->parts.count; id++) {
        const struct part_key *key = key_of_part(inquiry, id);
        struct site_part *own = table_value(&inquiry->parts, id);
        const struct site_parts *site = &sites[key->change];
        struct change part = inquiry->changes->all[key->change];
        part.culprit = key->culprit;
        part.pair = own->pair;
        /* What has moved to a site is known only for all of it. */
        bool may_split = memcmp(&site->sums, &part.sums, sizeof part.sums) == 0;
        double score =
            score_of(inquiry->comparison, part.family, &own->sums, inquiry->from, inquiry->to);
        if (may_split && score > CRUMB) {
            part.sums = own->sums;
            part.score = score;
        } else if (id != site->largest) {
            continue;
        } else if (may_split) {
            part.sums = own->sums;
        }
        own->culprit_number = add_to_culprit(culprits, &numbers, &inquiry->comparison->sites, part);
    }
    table_deinit(&numbers);
    free(sites);
}

void find_culprits(struct comparison *comparison, enum change_kind kind)
{
    struct inquiry inquiry = {
        .comparison = comparison,
        .changes = &comparison->changes[kind],
        .from = kind == CHANGE_GREW ? BASE : NEW,
        .to = kind == CHANGE_GREW ? NEW : BASE,
        .change_of_site = must_calloc(comparison->sites.sums.count, sizeof(uint32_t)),
        .part_of_pair = must_calloc(comparison->pairs.all.count, sizeof(uint32_t)),
    };
    for (size_t i = 0; i < inquiry.changes->total; i++)
        inquiry.change_of_site[inquiry.changes->all[i].site] = (uint32_t)i + 1;
    wrappers_init(&inquiry.wrappers, &comparison->pairs.store);
    table_init(&inquiry.parts, sizeof(struct site_part));
    common_callers_init(&inquiry.callers, comparison, inquiry.to);
    find_wrappers(&inquiry);
    find_common_callers(&inquiry);
    split_sites(&inquiry);
    join_parts(&inquiry, &comparison->culprits[kind]);
    uint32_t *numbers = comparison->culprit_of_pair[kind] = inquiry.part_of_pair;
    for (uint32_t id = 0; id < comparison->pairs.all.count; id++)
        if (numbers[id])
            numbers[id] =
                ((struct site_part *)table_value(&inquiry.parts, numbers[id] - 1))->culprit_number;

    struct changes *culprits = &comparison->culprits[kind];
    for (struct change *each = culprits->all; each < culprits->all + culprits->total; each++) {
        double score = score_of(comparison, each->family, &each->by_family[each->family],
                                inquiry.from, inquiry.to);
        each->score = score > each->score ? score : each->score;
    }
    table_deinit(&inquiry.parts);
    common_callers_deinit(&inquiry.callers);
    wrappers_deinit(&inquiry.wrappers);
    free(inquiry.change_of_site);
}
