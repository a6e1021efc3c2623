/* The page of `flame`: a card for each finding, and the report's names for each row. */
#include "output/flame/drawing.h"

#include "analysis/findings.h"
#include "output/flame/page.h"

enum {
    MAX_FINDINGS = 50
};

/* The one in which its stacks show best. A sync has no time if its exit was not recorded. */
static size_t weight_of_finding(const struct page *page, const struct finding *finding)
{
    enum weight weight = finding->rule->weight;
    if (profile_row(&page->flame->summary->profile, finding->rows[0]).weights[WEIGHT_FAILED_OPENS])
        weight = WEIGHT_FAILED_OPENS;
    if (!(page->flame->weights & 1U << weight))
        weight = page->flame->weights & 1U << WEIGHT_CALLS ? WEIGHT_CALLS : page->flame->weight;
    return page_find_weight(page, (struct page_weight){weight, FAMILY_NONE});
}

static void add_card(struct page *page, const struct finding *finding, const struct sites *sites)
{
    struct buffer title = {0};
    struct buffer site = {0};
    add_finding_title(&title, finding);
    add_site_label(&site, sites, finding->site);
    json_t *own = json_pack("{sI}", "calls", (json_int_t)finding->sums.calls);
    if (!finding->sums.is_cost_guessed)
        json_object_set_new(own, "time", json_integer((json_int_t)finding->sums.cost));
    json_t *lines = json_pack("{so so so ss+}", "title", json_of_text(buffer_slice(&title)), "site",
                              json_of_text(buffer_slice(&site)), "amounts",
                              json_of_text(buffer_slice(&finding->evidence)), "fix",
                              "Fix: ", finding->rule->fix);
    struct card card = {"finding", lines, weight_of_finding(page, finding), .own = own};
    buffer_add(&card.rows, (struct slice){(const char *)finding->rows,
                                          finding->row_count * sizeof *finding->rows});
    page_add_card(page, card);
    buffer_deinit(&title);
    buffer_deinit(&site);
}

static void add_labels(struct page *page, struct sites *sites)
{
    const struct summary *summary = page->flame->summary;
    struct buffer site = {0};
    for (uint32_t i = 0; i < profile_row_count(&summary->profile); i++) {
        struct profile_row row = profile_row(&summary->profile, i);
        if (!summary_is_folded(summary))
            page_add_label(page, store_string(summary->store, row.key.activity));
        page_add_label(page, store_string(summary->store, row.key.peer));
        page_add_label(page, store_string(summary->store, row.key.source_file));
        site.size = 0;
        if (row.is_call)
            add_site_label(&site, sites, site_of_stack(sites, row.key.stack));
        page_add_label(page, buffer_slice(&site));
        page_end_row(page);
    }
    buffer_deinit(&site);
}

void write_flame_html(const struct flame *flame, struct sites *sites, FILE *file)
{
    struct page page;
    page_init(&page, flame);
    for (enum weight weight = 0; weight < WEIGHT_COUNT; weight++)
        if (flame->weights & 1U << weight)
            page_add_weight(&page, (struct page_weight){weight, FAMILY_NONE},
                            flame_weight_label(flame, weight));
    page.first_weight = page_find_weight(&page, (struct page_weight){flame->weight, FAMILY_NONE});

    struct findings findings = findings_create(flame->summary, sites);
    for (size_t i = 0; i < findings.count && i < MAX_FINDINGS; i++)
        add_card(&page, &findings.all[i], sites);
    findings_deinit(&findings);
    add_labels(&page, sites);
    write_page(&page, file);
    page_deinit(&page);
}
