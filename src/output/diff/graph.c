/* A diff as a flame graph. It shows one gate at a time, since their sums do not add up. */
#include "analysis/diff/explanation.h"
#include "analysis/diff/score.h"
#include "output/diff/diff.h"
#include "output/diff/wording.h"
#include "output/flame/drawing.h"
#include "output/flame/page.h"

/* Each pair has up to three rows: what both sides have of it, and what only one has. */
struct differences {
    struct comparison *comparison;
    struct timeline timeline;
    struct selection nothing;
    struct summary summary;
    struct flame flame;
};

/* A row has no process, so its key holds the pair there, which keeps the pairs apart. */
static uint32_t pair_of_row(const struct differences *differences, uint32_t row)
{
    return (uint32_t)profile_row_key(&differences->summary.profile, row).pid;
}

/* The worst outcome in its total, or with --per-site also at any of its sites. */
static enum outcome worst_outcome(const struct comparison *comparison, const struct gate *gate)
{
    enum outcome worst = gate->outcome;
    const struct site_changes *sites = &comparison->sites;
    for (uint32_t id = 0; comparison->job->limits.is_per_site && id < sites->sums.count; id++) {
        if (site_key_at(sites, id).family != gate->family)
            continue;
        enum outcome outcome = outcome_at_site(comparison, gate, id);
        if (outcome >= OUTCOME_INCONCLUSIVE && outcome > worst)
            worst = outcome;
    }
    return worst;
}

/* The first that failed; else that is left open, that improved, or that has anything to show. */
static size_t telling_gate(const struct comparison *comparison)
{
    static const int ranks[] = {[OUTCOME_PASS] = 0,
                                [OUTCOME_IMPROVED] = 1,
                                [OUTCOME_INCONCLUSIVE] = 2,
                                [OUTCOME_REGRESSION] = 3};
    size_t best = 0;
    int best_rank = -1;
    for (size_t i = 0; i < comparison->gates.count; i++) {
        const struct gate *gate = &comparison->gates.all[i];
        int rank = ranks[worst_outcome(comparison, gate)];
        if ((gate->sums[BASE] || gate->sums[NEW]) && rank > best_rank) {
            best = i;
            best_rank = rank;
        }
    }
    return best;
}

/* A stack is as wide as on the side with more of it, so one that vanished is still there to see. */
static void split_pair(struct differences *differences, uint32_t id)
{
    const struct comparison *comparison = differences->comparison;
    struct pair pair = pair_at(&comparison->pairs, id);
    struct profile *profile = &differences->summary.profile;
    for (uint32_t trait = TRAIT_UNCHANGED; trait <= TRAIT_SHRUNK; trait++) {
        struct profile_row part = {0};
        bool has_any = false;
        FOR_GATES_OF(gate, comparison, pair.key.family)
        {
            uint64_t base = pair.sums.of[BASE][gate->weight];
            uint64_t new = pair.sums.of[NEW][gate->weight];
            uint64_t least = base < new ? base : new;
            part.weights[gate->weight] =
                trait == TRAIT_UNCHANGED ? least : (trait == TRAIT_GROWN ? new : base) - least;
            has_any |= part.weights[gate->weight] > 0;
        }
        if (!has_any)
            continue;
        struct profile_key part_key = {
            .comm = pair.key.comm, .pid = (int32_t)id, .stack = pair.key.outline, .trait = trait};
        timeline_add(&differences->timeline, profile_add(profile, &part_key, &part), UNKNOWN_TIME,
                     &part);
    }
}

/* It has the pairs of all gates, or only those of the `shown` one. */
static void differences_init(struct differences *differences, const struct diff_output *output,
                             const struct gate *shown, bool has_all_gates)
{
    struct pairs *pairs = &output->comparison->pairs;
    *differences = (struct differences){.comparison = output->comparison};
    summary_init(&differences->summary, &pairs->store, NULL, &differences->nothing, NULL, 0);
    timeline_init(&differences->timeline);
    differences->summary.timeline = &differences->timeline;
    for (uint32_t id = 0; id < pairs->all.count; id++)
        if (has_all_gates || pair_key_at(pairs, id).family == shown->family)
            split_pair(differences, id);

    struct flame *flame = &differences->flame;
    flame_init(flame, &differences->summary,
               &(struct layout){.parts = {PART_COMM, PART_STACK}, .part_count = 2}, shown->weight);
    flame->title = output->title;
    flame->notes = output->notes;
    flame->is_difference = true;
    for (uint32_t row = 0; row < profile_row_count(&differences->summary.profile); row++)
        flame_set_family(flame, row, pair_key_at(pairs, pair_of_row(differences, row)).family);
}

static void differences_deinit(struct differences *differences)
{
    flame_deinit(&differences->flame);
    summary_deinit(&differences->summary);
    timeline_deinit(&differences->timeline);
}

void write_diff_svg(const struct diff_output *output)
{
    const struct gate *gate = &output->comparison->gates.all[telling_gate(output->comparison)];
    struct differences differences;
    differences_init(&differences, output, gate, false);
    struct human name = gate_name(gate);
    differences.flame.subject = name.text;
    write_flame_svg(&differences.flame, output->out->file);
    differences_deinit(&differences);
}

static void add_gate(struct page *page, const struct comparison *comparison,
                     const struct gate *gate)
{
    enum outcome worst = worst_outcome(comparison, gate);
    bool is_at_site = worst != gate->outcome;
    struct gate_cells cells = cells_of_gate(gate);
    json_object_set_new(
        page_add_weight(page, (struct page_weight){gate->weight, gate->family}, cells.name.text),
        "gate",
        json_pack("{ss ss ss ss+}", "before", cells.before.text, "after", cells.after.text,
                  "difference", cells.difference.text, "outcome", outcome_names[worst],
                  is_at_site ? " at a site" : ""));
}

/* Of its family's gates, the one in which it changed most for that gate's size. */
static size_t gate_of_change(const struct comparison *comparison, const struct change *change)
{
    const struct both *sums = sums_of_change(change, change->family);
    size_t best = 0;
    double most = -1;
    FOR_GATES_OF(gate, comparison, change->family)
    {
        double base = (double)sums->of[BASE][gate->weight];
        double new = (double)sums->of[NEW][gate->weight];
        double size = (double)gate->sums[BASE] + (double)gate->sums[NEW] + (double)gate->floor + 1;
        double part = (new > base ? new - base : base - new) / size;
        if (part > most && (base > 0 || new > 0)) {
            best = (size_t)(gate - comparison->gates.all);
            most = part;
        }
    }
    return best;
}

static void add_rows_of_change(struct card *card, const struct differences *differences,
                               const struct change *change, enum change_kind kind)
{
    const struct comparison *comparison = differences->comparison;
    for (uint32_t row = 0; row < profile_row_count(&differences->summary.profile); row++) {
        uint32_t pair = pair_of_row(differences, row);
        uint32_t site = comparison->sites.site_of_pair[pair];
        if (kind == CHANGE_MOVED ? site == change->site || site == change->origin
                                 : comparison->culprit_of_pair[kind][pair] == change->number)
            buffer_add(&card->rows, KEY_OF(row));
    }
}

static void add_card(struct page *page, const struct differences *differences,
                     enum change_kind kind, size_t index)
{
    const struct comparison *comparison = differences->comparison;
    const struct changes *changes = shown_changes(comparison, kind);
    const struct change *change = &changes->all[index];
    struct buffer title = {0};
    buffer_add(&title, slice_of(change_headings[kind]));
    if (changes->count < changes->total)
        buffer_printf(&title, " (%zu of %s)", index + 1, human_count(changes->total).text);
    struct change_lines lines = lines_of_change(comparison, change, kind);
    buffer_printf(&title, ": %s", buffer_string(&lines.site));
    json_t *texts = json_pack("{so so so so}", "title", json_of_text(buffer_slice(&title)),
                              "amounts", json_of_text(buffer_slice(&lines.amounts)), "file",
                              json_of_text(buffer_slice(&lines.file)), "path",
                              json_of_text(buffer_slice(&lines.path)));
    struct card card = {change_headings[kind], texts, gate_of_change(comparison, change),
                        .own = json_object()};
    add_rows_of_change(&card, differences, change, kind);
    page_add_card(page, card);
    change_lines_deinit(&lines);
    buffer_deinit(&title);
}

/* A pair's sums are not split by file or syscall, so any of them finds all of it. */
static void add_labels(struct page *page, const struct comparison *comparison, uint32_t id)
{
    const struct pairs *pairs = &comparison->pairs;
    for (enum side_name side = BASE; side < SIDE_COUNT; side++) {
        const struct side *own = &comparison->job->sides[side];
        const struct store *store = own->summary->store;
        for (struct pair_row each = {.previous = pair_at(pairs, id).last_rows[side]};
             each.previous;) {
            each = pair_row_at(pairs, each.previous);
            struct profile_row row = profile_row(&own->summary->profile, each.row);
            if (!row.is_call)
                continue;
            page_add_label(page, store_string(store, row.key.activity));
            page_add_label(page, store_string(store, row.key.peer));
            page_add_label(page, store_string(store, row.key.file));
            page_add_label(page, store_string(&pairs->store, each.file));
            struct buffer site = {0};
            add_site_label(&site, own->sites, site_of_stack(own->sites, row.key.stack));
            page_add_label(page, buffer_slice(&site));
            buffer_deinit(&site);
        }
    }
    page_end_row(page);
}

void write_diff_html(const struct diff_output *output)
{
    const struct comparison *comparison = output->comparison;
    size_t first = telling_gate(comparison);
    struct differences differences;
    differences_init(&differences, output, &comparison->gates.all[first], true);

    struct page page;
    page_init(&page, &differences.flame);
    page.first_weight = first;
    for (size_t i = 0; i < comparison->gates.count; i++)
        add_gate(&page, comparison, &comparison->gates.all[i]);
    for (enum change_kind kind = 0; kind < CHANGE_KINDS; kind++)
        for (size_t i = 0; i < shown_changes(comparison, kind)->count; i++)
            add_card(&page, &differences, kind, i);
    for (uint32_t row = 0; row < profile_row_count(&differences.summary.profile); row++)
        add_labels(&page, comparison, pair_of_row(&differences, row));
    struct buffer apart = {0};
    add_set_apart(&apart, comparison);
    page.footnote = buffer_slice(&apart);
    write_page(&page, output->out->file);
    page_deinit(&page);
    buffer_deinit(&apart);
    differences_deinit(&differences);
}
