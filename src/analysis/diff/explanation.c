#include "analysis/diff/explanation.h"

#include <stdlib.h>

#include "analysis/diff/culprits.h"
#include "analysis/diff/places.h"
#include "analysis/diff/score.h"

enum {
    LONGEST_PATH = 6,
};

enum outcome outcome_at_site(const struct comparison *comparison, const struct gate *gate,
                             uint32_t site)
{
    struct both sums = site_sums_at(&comparison->sites, site).sums;
    const struct site *named =
        site_numbered(&comparison->sites.sites, site_key_at(&comparison->sites, site).site);
    enum outcome outcome =
        gate_judge(gate, sums.of[BASE][gate->weight], sums.of[NEW][gate->weight]);
    /* An exit whose entry was lost has no stack, and belongs to some other site. */
    if (outcome == OUTCOME_REGRESSION && gate->margins[NEW].missing && !named->function &&
        !named->binary)
        return OUTCOME_INCONCLUSIVE;
    return outcome;
}

enum outcome outcome_of_site(const struct comparison *comparison, uint32_t site)
{
    enum outcome worst = OUTCOME_IMPROVED;
    FOR_GATES_OF(gate, comparison, site_key_at(&comparison->sites, site).family)
    {
        enum outcome outcome = outcome_at_site(comparison, gate, site);
        worst = outcome > worst ? outcome : worst;
    }
    return worst;
}

static void add_change(struct changes *changes, struct change change)
{
    if (change.score <= 0)
        return;
    RESERVE(changes->all, changes->capacity, changes->total + 1);
    changes->all[changes->total++] = change;
}

static void list_changes(struct comparison *comparison)
{
    const struct site_changes *sites = &comparison->sites;
    for (uint32_t id = 0; id < sites->sums.count; id++) {
        struct change change = {.site = id,
                                .family = site_key_at(sites, id).family,
                                .sums = site_sums_at(sites, id).sums,
                                .outcome = outcome_of_site(comparison, id)};
        change.score = score_of(comparison, change.family, &change.sums, BASE, NEW);
        enum change_kind kind = change.score > 0 ? CHANGE_GREW : CHANGE_SHRANK;
        if (kind == CHANGE_SHRANK)
            change.score = score_of(comparison, change.family, &change.sums, NEW, BASE);
        add_change(&comparison->changes[kind], change);
    }
    for (uint32_t id = 0; id < sites->moves.count; id++) {
        const struct move *move = (const void *)table_key(&sites->moves, id).data;
        struct change change = {.site = move->to,
                                .origin = move->from,
                                .family = site_key_at(sites, move->to).family,
                                .outcome = OUTCOME_PASS};
        for (size_t side = 0; side < SIDE_COUNT; side++)
            memcpy(change.sums.of[side], table_value(&sites->moves, id),
                   sizeof change.sums.of[side]);
        FOR_GATES_OF(gate, comparison, change.family)
        change.score += (double)change.sums.of[NEW][gate->weight] / ((double)gate->sums[NEW] + 1);
        add_change(&comparison->changes[CHANGE_MOVED], change);
    }
}

static int by_score(const void *left, const void *right)
{
    const struct change *a = left;
    const struct change *b = right;
    if (a->score != b->score)
        return a->score < b->score ? 1 : -1;
    if (a->site == b->site && a->pair != b->pair)
        return a->pair < b->pair ? -1 : 1;
    return a->site != b->site ? (a->site > b->site) - (a->site < b->site)
                              : (a->origin > b->origin) - (a->origin < b->origin);
}

/* The site's pair that changed most in that direction. */
static uint32_t leading_pair(const struct comparison *comparison, const struct change *change,
                             enum side_name to)
{
    uint32_t best = TABLE_MISSING;
    double most = -1;
    for (uint32_t id = 0; id < comparison->pairs.all.count; id++) {
        if (comparison->sites.site_of_pair[id] != change->site)
            continue;
        double score = score_of_pair(comparison, id, to);
        if (score > most) {
            most = score;
            best = id;
        }
    }
    return best;
}

/* With its source line, if that side's own stack has one. */
static void add_label(struct comparison *comparison, struct change *change, uint32_t pair,
                      enum side_name side)
{
    struct sites *sites = &comparison->sites.sites;
    uint32_t number = site_key_at(&comparison->sites, change->site).site;
    change->through =
        site_numbered(sites, site_of_stack(sites, pair_key_at(&comparison->pairs, pair).outline))
            ->through;
    const struct site *site = site_numbered(sites, number);
    struct frame function = {.symbol = site->function, .source = site->source};
    if (change->culprit)
        function = *store_frame(sites->store, change->culprit);
    if (function.symbol != site->function || function.source != site->source)
        change->through = site->function;
    change->function = function.symbol;
    if (change->culprit || site->source)
        buffer_add(&change->label, store_string(sites->store, function.symbol));
    else
        add_site_label(&change->label, sites, number);

    struct slice script = store_string(sites->store, function.source);
    struct slice source = store_string(
        comparison->job->sides[side].sites->store,
        change->by_family ? changed_source(comparison, pair, side, &function, change->file)
                          : busiest_source(comparison, pair, side, &function));
    if (source.size || script.size)
        buffer_printf(&change->label, " (%.*s%s)",
                      (int)(script.size - (source.size ? slice_basename(script).size : 0)),
                      script.data, source.data);
    if (change->through != EMPTY_STRING)
        buffer_printf(&change->label, THROUGH "%s",
                      store_string(sites->store, change->through).data);
}

static bool is_unchanged(const struct comparison *comparison, uint32_t pair)
{
    struct both sums = pair_at(&comparison->pairs, pair).sums;
    bool is_same = true;
    FOR_GATES_OF(gate, comparison, pair_key_at(&comparison->pairs, pair).family)
    {
        const struct gate any_size = {.threshold = gate->threshold};
        uint64_t base = sums.of[BASE][gate->weight];
        uint64_t new = sums.of[NEW][gate->weight];
        is_same &=
            !gate_is_exceeded(&any_size, base, new) && !gate_is_exceeded(&any_size, new, base);
    }
    return is_same;
}

static void trace_path(struct comparison *comparison, struct change *change, uint32_t pair)
{
    const struct pairs *pairs = &comparison->pairs;
    struct stored_stack stack = store_stack(&pairs->store, pair_key_at(pairs, pair).outline);
    size_t shared = 0;
    for (uint32_t id = 0; id < pairs->all.count; id++) {
        struct stored_stack other = store_stack(&pairs->store, pair_key_at(pairs, id).outline);
        size_t same = 0;
        while (same + 1 < stack.depth && same < other.depth &&
               stack_frame(stack, stack.depth - 1 - same) ==
                   stack_frame(other, other.depth - 1 - same))
            same++;
        if (same > shared && is_unchanged(comparison, id))
            shared = same;
    }

    struct frame_namer *namer = &comparison->sites.sites.namer;
    change->fork = shared ? frame_name(namer, stack_frame(stack, stack.depth - shared)) : SLICE("");
    size_t own = stack.depth - shared;
    for (size_t i = 0; i < own; i++) {
        bool is_skipped = own > LONGEST_PATH && i >= LONGEST_PATH / 2 && i < own - LONGEST_PATH / 2;
        if (is_skipped && i > LONGEST_PATH / 2)
            continue;
        buffer_add(&change->path, i ? SLICE(" > ") : SLICE(""));
        buffer_add(&change->path,
                   is_skipped ? SLICE("...") : frame_name(namer, stack_frame(stack, own - 1 - i)));
    }
}

static void describe(struct comparison *comparison, struct change *change, enum change_kind kind)
{
    enum side_name side = kind == CHANGE_SHRANK ? BASE : NEW;
    uint32_t pair = change->by_family ? change->pair : leading_pair(comparison, change, side);
    change->file = change->by_family ? changed_file(comparison, pair, side)
                                     : pair_at(&comparison->pairs, pair).files[side];
    add_label(comparison, change, pair, side);
    change->fork = SLICE("");
    if (kind == CHANGE_MOVED)
        add_site_label(&change->origin_label, &comparison->sites.sites,
                       site_key_at(&comparison->sites, change->origin).site);
    else
        trace_path(comparison, change, pair);
}

static void describe_first(struct comparison *comparison, struct changes *changes,
                           enum change_kind kind, size_t top)
{
    changes->count = changes->total < top ? changes->total : top;
    for (size_t i = 0; i < changes->count; i++)
        describe(comparison, &changes->all[i], kind);
}

void explain_comparison(struct comparison *comparison, size_t top)
{
    list_changes(comparison);
    for (enum change_kind kind = 0; kind < CHANGE_KINDS; kind++) {
        struct changes *changes = &comparison->changes[kind];
        struct changes *culprits = &comparison->culprits[kind];
        if (changes->total == 0)
            continue;
        qsort(changes->all, changes->total, sizeof *changes->all, by_score);
        if (kind != CHANGE_MOVED) {
            while (changes->all[0].score > CRUMB && changes->all[changes->total - 1].score <= CRUMB)
                changes->total--;
            find_culprits(comparison, kind);
            qsort(culprits->all, culprits->total, sizeof *culprits->all, by_score);
            describe_first(comparison, culprits, kind, top);
        }
        describe_first(comparison, changes, kind, top);
    }
}

void changes_deinit(struct changes *changes)
{
    for (size_t i = 0; i < changes->count; i++) {
        buffer_deinit(&changes->all[i].label);
        buffer_deinit(&changes->all[i].origin_label);
        buffer_deinit(&changes->all[i].path);
    }
    for (size_t i = 0; i < changes->total; i++)
        free(changes->all[i].by_family);
    free(changes->all);
}
