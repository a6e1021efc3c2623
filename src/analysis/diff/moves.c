#include "analysis/diff/moves.h"

#include <stdlib.h>

#include "util/number.h"

/* How many frames an optimiser is expected to take out at once. */
enum {
    CALLERS_TRIED = 4
};

struct mover {
    struct site_changes *changes;
    const struct pairs *pairs;
    enum weight size; /* The weight by which a site is present, and is ranked. */
};

static struct site_sums *change_site(const struct mover *mover, uint32_t id)
{
    return packed_array_at(&mover->changes->sums.records, id);
}

static void sum_sites(struct mover *mover)
{
    struct site_changes *changes = mover->changes;
    for (uint32_t id = 0; id < mover->pairs->all.count; id++) {
        struct pair pair = pair_at(mover->pairs, id);
        struct site_key key = {own_site_of_stack(&changes->sites, pair.key.outline),
                               pair.key.family};
        changes->site_of_pair[id] = packed_table_intern(&changes->sums, &key);
        struct site_sums *site = change_site(mover, changes->site_of_pair[id]);
        add_both(&site->sums, &pair.sums);
        for (enum side_name side = BASE; side < SIDE_COUNT; side++) {
            uint64_t size = pair.sums.of[side][mover->size];
            if (size > site->largest[side]) {
                site->largest[side] = size;
                site->pairs[side] = id + 1;
            }
        }
    }
}

/* Moves no more than one site has lost and the other has gained. */
static bool move_up_to(struct mover *mover, struct move move, const uint64_t most[WEIGHT_COUNT])
{
    struct both from = site_sums_at(mover->changes, move.from).sums;
    struct both to = site_sums_at(mover->changes, move.to).sums;
    uint64_t amounts[WEIGHT_COUNT];
    for (size_t weight = 0; weight < WEIGHT_COUNT; weight++) {
        uint64_t lost = saturating_subtract(from.of[BASE][weight], from.of[NEW][weight]);
        uint64_t gained = saturating_subtract(to.of[NEW][weight], to.of[BASE][weight]);
        amounts[weight] = lost < gained ? lost : gained;
        amounts[weight] = most[weight] < amounts[weight] ? most[weight] : amounts[weight];
    }
    if (!amounts[mover->size])
        return false;
    uint64_t *moved = table_at(&mover->changes->moves, KEY_OF(move));
    for (size_t weight = 0; weight < WEIGHT_COUNT; weight++) {
        change_site(mover, move.from)->sums.of[BASE][weight] -= amounts[weight];
        change_site(mover, move.to)->sums.of[BASE][weight] += amounts[weight];
        moved[weight] += amounts[weight];
    }
    return true;
}

/* The frames outside a pair's site. Valid until the next call. */
static struct stack callers_of(const struct mover *mover, uint32_t pair)
{
    const struct store *store = &mover->pairs->store;
    struct site_changes *changes = mover->changes;
    string_id function =
        site_numbered(&changes->sites, site_key_at(changes, changes->site_of_pair[pair]).site)
            ->function;
    struct stack stack =
        shown_frames(&changes->sites.namer, pair_key_at(mover->pairs, pair).outline);
    for (bool is_past = false; stack.depth && !is_past; stack.frames++, stack.depth--)
        is_past = store_frame(store, stack.frames[0])->symbol == function;
    return stack;
}

/* TABLE_MISSING if that frame is the site of no such calls. */
static uint32_t site_at_frame(const struct mover *mover, frame_id frame, enum family family)
{
    const struct frame *own = store_frame(&mover->pairs->store, frame);
    struct site site = {.function = own->symbol, .source = own->source};
    struct site_key key = {find_site_number(&mover->changes->sites, site), family};
    return site.function ? packed_table_find(&mover->changes->sums, &key) : TABLE_MISSING;
}

/* A site as it is called from one frame. */
static uint32_t edge_of(struct table *edges, const struct mover *mover, uint32_t pair)
{
    struct stack callers = callers_of(mover, pair);
    const uint32_t key[] = {mover->changes->site_of_pair[pair],
                            callers.depth ? callers.frames[0] : TRUNCATED_FRAME};
    return table_intern(edges, KEY_OF(key));
}

static unsigned sides_with(const struct mover *mover, uint32_t pair)
{
    struct both sums = pair_at(mover->pairs, pair).sums;
    return (sums.of[BASE][mover->size] ? 1U << BASE : 0) |
           (sums.of[NEW][mover->size] ? 1U << NEW : 0);
}

static bool has_site_changed(const struct mover *mover, uint32_t pair)
{
    struct both sums = site_sums_at(mover->changes, mover->changes->site_of_pair[pair]).sums;
    return sums.of[BASE][mover->size] != sums.of[NEW][mover->size];
}

/*
 * A function that is inlined, or ends in a jump, leaves its I/O to its caller; and the other way
 * round.
 */
static void find_inlining(struct mover *mover)
{
    struct table edges;
    table_init(&edges, sizeof(unsigned));
    uint32_t count = mover->pairs->all.count;
    for (uint32_t id = 0; id < count; id++) {
        if (has_site_changed(mover, id)) {
            uint32_t edge = edge_of(&edges, mover, id);
            *(unsigned *)table_value(&edges, edge) |= sides_with(mover, id);
        }
    }

    for (uint32_t id = 0; id < count; id++) {
        unsigned sides = has_site_changed(mover, id) ? sides_with(mover, id) : 0;
        enum side_name side = sides & 1U << BASE ? BASE : NEW;
        if (sides != 1U << side)
            continue;
        uint32_t edge = edge_of(&edges, mover, id);
        if (*(unsigned *)table_value(&edges, edge) != 1U << side)
            continue;
        struct pair pair = pair_at(mover->pairs, id);
        struct stack callers = callers_of(mover, id);
        uint32_t own = mover->changes->site_of_pair[id];
        bool has_moved = false;
        for (size_t i = 0; i < callers.depth && i < CALLERS_TRIED && !has_moved; i++) {
            uint32_t other = site_at_frame(mover, callers.frames[i], pair.key.family);
            has_moved =
                other != TABLE_MISSING && other != own &&
                move_up_to(mover,
                           side == BASE ? (struct move){own, other} : (struct move){other, own},
                           pair.sums.of[side]);
        }
    }
    table_deinit(&edges);
}

/* A site that only one side has, with what is left of it. */
struct orphan {
    uint32_t site;
    enum family family;
    string_id file;
    uint64_t weights[WEIGHT_COUNT];
};

static int by_looks(const void *left, const void *right, void *context)
{
    const struct orphan *a = left;
    const struct orphan *b = right;
    enum weight size = ((const struct mover *)context)->size;
    const uint64_t as[] = {a->family, a->file, a->weights[size], a->weights[WEIGHT_BYTES], a->site};
    const uint64_t bs[] = {b->family, b->file, b->weights[size], b->weights[WEIGHT_BYTES], b->site};
    for (size_t i = 0; i < COUNT_OF(as); i++)
        if (as[i] != bs[i])
            return as[i] < bs[i] ? -1 : 1;
    return 0;
}

/* Returns how many. */
static size_t list_orphans(struct mover *mover, enum side_name side, bool by_file,
                           struct orphan *orphans)
{
    size_t count = 0;
    enum side_name other = side == BASE ? NEW : BASE;
    for (uint32_t id = 0; id < mover->changes->sums.count; id++) {
        struct site_sums site = site_sums_at(mover->changes, id);
        struct orphan orphan = {.site = id, .family = site_key_at(mover->changes, id).family};
        for (size_t weight = 0; weight < WEIGHT_COUNT; weight++)
            orphan.weights[weight] =
                saturating_subtract(site.sums.of[side][weight], site.sums.of[other][weight]);
        if (site.pairs[other] || !site.pairs[side] || !orphan.weights[mover->size])
            continue;
        orphan.file =
            by_file ? pair_at(mover->pairs, site.pairs[side] - 1).files[side] : EMPTY_STRING;
        orphans[count++] = orphan;
    }
    qsort_r(orphans, count, sizeof *orphans, by_looks, mover);
    return count;
}

static struct slice main_file(const struct mover *mover, const struct orphan *orphan,
                              enum side_name side)
{
    uint32_t pair = site_sums_at(mover->changes, orphan->site).pairs[side] - 1;
    return store_string(&mover->pairs->store, pair_at(mover->pairs, pair).files[side]);
}

static bool are_other_files(const struct mover *mover, const struct orphan *gone,
                            const struct orphan *born)
{
    const struct slice files[] = {main_file(mover, gone, BASE), main_file(mover, born, NEW)};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (!files[i].size || slice_starts(files[i], "[") || slice_ends(files[i], "...") ||
            slice_find(files[i], "tmp"))
            return false;
    return !slice_equals(files[0], files[1]);
}

/* On one file, amounts may differ as much as two runs do. Without that sign, they must be equal. */
static bool are_alike(const struct mover *mover, const struct orphan *a, const struct orphan *b,
                      bool by_file)
{
    const enum weight telling[] = {mover->size, WEIGHT_BYTES};
    bool is_alike = a->family == b->family && a->file == b->file && !are_other_files(mover, a, b);
    for (size_t i = 0; i < COUNT_OF(telling); i++) {
        uint64_t x = a->weights[telling[i]];
        uint64_t y = b->weights[telling[i]];
        is_alike &= saturating_subtract(x, y) + saturating_subtract(y, x) <= (by_file ? x / 10 : 0);
    }
    return is_alike;
}

static void find_renaming(struct mover *mover, bool by_file)
{
    struct orphan *gone = must_calloc(mover->changes->sums.count + 1, sizeof *gone);
    struct orphan *born = must_calloc(mover->changes->sums.count + 1, sizeof *born);
    size_t gone_count = list_orphans(mover, BASE, by_file, gone);
    size_t born_count = list_orphans(mover, NEW, by_file, born);
    for (size_t old = 0, new = 0; old < gone_count &&new < born_count;) {
        if (are_alike(mover, &gone[old], &born[new], by_file)) {
            move_up_to(mover, (struct move){gone[old].site, born[new].site}, gone[old].weights);
            old++;
            new ++;
        } else if (by_looks(&gone[old], &born[new], mover) < 0) {
            old++;
        } else {
            new ++;
        }
    }
    free(gone);
    free(born);
}

void site_changes_init(struct site_changes *changes, struct pairs *pairs, const struct gates *gates,
                       const bool *has_first_version)
{
    sites_init(&changes->sites, &pairs->store, (struct naming){0}, has_first_version);
    changes->site_of_pair = must_calloc(pairs->all.count + 1, sizeof *changes->site_of_pair);
    PACKED_TABLE_INIT(&changes->sums, struct site_sums);
    table_init(&changes->moves, WEIGHT_COUNT * sizeof(uint64_t));
    bool is_one_sum = gates->count && !gates->all[0].family;
    struct mover mover = {changes, pairs, is_one_sum ? gates->all[0].weight : WEIGHT_CALLS};
    sum_sites(&mover);
    find_inlining(&mover);
    find_renaming(&mover, true);
    find_renaming(&mover, false);
}

void site_changes_deinit(struct site_changes *changes)
{
    sites_deinit(&changes->sites);
    free(changes->site_of_pair);
    packed_table_deinit(&changes->sums);
    table_deinit(&changes->moves);
}
