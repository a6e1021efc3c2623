#include "analysis/findings.h"

#include <stdlib.h>

#include "util/number.h"
#include "util/units.h"

static struct human each(uint64_t total, const struct finding *finding)
{
    return human_bytes(total / finding->sums.calls);
}

static void explain_tiny(struct buffer *out, const struct finding *finding)
{
    buffer_printf(out, "%s calls moved %s each on average", human_count(finding->sums.calls).text,
                  each(finding->sums.bytes, finding).text);
}

static void explain_syncs(struct buffer *out, const struct finding *finding)
{
    buffer_printf(out, "%s syncs, with %s written before each on average",
                  human_count(finding->sums.calls).text, each(finding->sums.bytes, finding).text);
}

static void explain_rereads(struct buffer *out, const struct finding *finding)
{
    buffer_printf(out, "opened and read %s more times, with no write seen in between",
                  human_count(finding->sums.calls).text);
}

static void explain_spinning(struct buffer *out, const struct finding *finding)
{
    buffer_printf(out, "%s calls gave EAGAIN, %s of them right after another",
                  human_count(finding->sums.calls).text, human_count(finding->sums.wasted).text);
}

static void explain_buffers(struct buffer *out, const struct finding *finding)
{
    buffer_printf(
        out, "%s reads asked for %s and got %s on average", human_count(finding->sums.calls).text,
        each(finding->sums.requested, finding).text, each(finding->sums.bytes, finding).text);
}

static void explain_opens(struct buffer *out, const struct finding *finding)
{
    buffer_printf(out, "%s opens failed", human_count(finding->sums.calls).text);
}

/* clang-format off */
static const struct rule rules[SYMPTOM_COUNT] = {
    [SYMPTOM_TINY_READS] = {
        "tiny-reads", "Many tiny reads", "read large blocks into a buffer, and parse from there",
        250, 0, true, WEIGHT_CALLS, explain_tiny},
    [SYMPTOM_TINY_WRITES] = {
        "tiny-writes", "Many tiny writes", "buffer the output, and flush it less often",
        250, 0, true, WEIGHT_CALLS, explain_tiny},
    [SYMPTOM_EAGER_SYNCS] = {
        "sync-per-write", "A sync after every small write",
        "sync once for a batch of writes; in a database, put many rows in one transaction",
        15, 0, true, WEIGHT_TIME, explain_syncs},
    [SYMPTOM_REREADS] = {
        "reread", "The same file is read again and again",
        "read it once and keep what was read, or at least keep it open",
        15, 8, false, WEIGHT_CALLS, explain_rereads},
    [SYMPTOM_SPINNING] = {
        "eagain-spin", "Spinning on EAGAIN", "wait with poll or epoll until the descriptor is ready",
        100, 0, false, WEIGHT_ERRORS, explain_spinning},
    [SYMPTOM_OVERSIZED_BUFFERS] = {
        "oversized-buffer", "Buffers far larger than what arrives",
        "size the buffer to the data, above all if it is allocated or cleared for each call",
        50, 0, true, WEIGHT_CALLS, explain_buffers},
    [SYMPTOM_FAILING_OPENS] = {
        "failing-opens", "Many failing opens",
        "shorten the search path, or remember which files are absent",
        32, 0, false, WEIGHT_FAILED_OPENS, explain_opens},
};
/* clang-format on */

struct search {
    const struct profile *profile;
    struct sites *sites;
    struct table candidates; /* A symptom and a site -> struct finding */
    struct table files;      /* A candidate and a file -> its calls */
    struct table site_calls; /* A site and a family -> the calls that did not fail */
};

static uint64_t *count_at(struct table *table, uint32_t first, uint32_t second)
{
    const uint32_t key[] = {first, second};
    return table_at(table, KEY_OF(key));
}

static void add_sighting(struct search *search, struct symptom_key where,
                         const struct symptom_sums *sums)
{
    const struct profile_key *row = &search->profile->rows[where.row].key;
    const uint32_t key[] = {where.symptom, site_of_stack(search->sites, row->stack)};
    uint32_t id = table_intern(&search->candidates, KEY_OF(key));
    struct finding *finding = table_value(&search->candidates, id);
    finding->rule = &rules[where.symptom];
    finding->site = key[1];
    finding->sums.calls += sums->calls;
    finding->sums.wasted += sums->wasted;
    finding->sums.bytes = saturating_add(finding->sums.bytes, sums->bytes);
    finding->sums.requested = saturating_add(finding->sums.requested, sums->requested);
    finding->sums.cost = saturating_add(finding->sums.cost, sums->cost);
    finding->sums.is_cost_guessed |= sums->is_cost_guessed;
    RESERVE(finding->rows, finding->row_capacity, finding->row_count + 1);
    finding->rows[finding->row_count++] = where.row;

    if (row->file == EMPTY_STRING)
        return;
    uint64_t most = finding->file ? *count_at(&search->files, id, finding->file) : 0;
    uint64_t *calls = count_at(&search->files, id, row->file);
    finding->file_count += *calls == 0;
    *calls += sums->calls;
    if (*calls > most)
        finding->file = row->file;
}

static uint64_t *calls_at_site(struct search *search, const struct profile_row *row)
{
    return count_at(&search->site_calls, site_of_stack(search->sites, row->key.stack),
                    syscalls[row->syscall].family);
}

static bool is_worth_fixing(struct search *search, const struct finding *finding)
{
    return finding->sums.wasted >= finding->rule->least_wasted &&
           (!finding->rule->needs_majority ||
            2 * finding->sums.calls >=
                *calls_at_site(search, &search->profile->rows[finding->rows[0]]));
}

static void explain(struct finding *finding, const struct store *store)
{
    finding->rule->explain(&finding->evidence, finding);
    if (finding->file_count)
        buffer_printf(&finding->evidence, ": %s", store_string(store, finding->file).data);
    if (finding->file_count > 1)
        buffer_printf(&finding->evidence, " and %s more",
                      human_count(finding->file_count - 1).text);
}

static int costliest_first(const void *left, const void *right)
{
    const struct finding *a = left;
    const struct finding *b = right;
    if (a->sums.cost != b->sums.cost)
        return a->sums.cost < b->sums.cost ? 1 : -1;
    return a->rule != b->rule ? (a->rule < b->rule ? -1 : 1)
                              : (a->site > b->site) - (a->site < b->site);
}

struct findings findings_create(const struct summary *summary, struct sites *sites)
{
    struct search search = {.profile = &summary->profile, .sites = sites};
    table_init(&search.candidates, sizeof(struct finding));
    table_init(&search.files, sizeof(uint64_t));
    table_init(&search.site_calls, sizeof(uint64_t));

    const struct table *sightings = &summary->symptoms->sums;
    for (uint32_t id = 0; id < sightings->count; id++) {
        const struct symptom_key *where = (const void *)table_key(sightings, id).data;
        const struct symptom_sums *sums = table_value(sightings, id);
        if (sums->wasted >= rules[where->symptom].least_wasted_in_a_row)
            add_sighting(&search, *where, sums);
    }
    for (size_t i = 0; search.candidates.count && i < search.profile->row_count; i++) {
        const struct profile_row *row = &search.profile->rows[i];
        if (row->is_call)
            *calls_at_site(&search, row) +=
                row->weights[WEIGHT_CALLS] - row->weights[WEIGHT_ERRORS];
    }

    struct findings findings = {must_calloc(search.candidates.count + 1, sizeof *findings.all), 0};
    for (uint32_t id = 0; id < search.candidates.count; id++) {
        struct finding *finding = table_value(&search.candidates, id);
        if (is_worth_fixing(&search, finding)) {
            explain(finding, summary->store);
            findings.all[findings.count++] = *finding;
        } else {
            free(finding->rows);
        }
    }
    qsort(findings.all, findings.count, sizeof *findings.all, costliest_first);
    table_deinit(&search.candidates);
    table_deinit(&search.files);
    table_deinit(&search.site_calls);
    return findings;
}

void findings_deinit(struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        free(findings->all[i].rows);
        buffer_deinit(&findings->all[i].evidence);
    }
    free(findings->all);
}
