#include "analysis/findings.h"

#include <stdlib.h>

#include "util/number.h"
#include "util/units.h"

struct search {
    const struct profile *profile;
    struct sites *sites;
    struct table candidates; /* A symptom, a site and maybe a peer -> struct finding */
    /* These three are of struct counter. */
    struct packed_table subjects;   /* A symptom, a site and a file -> its waste */
    struct packed_table files;      /* A candidate and a file -> its waste, plus one */
    struct packed_table site_calls; /* A site and a family -> the calls that did not fail */
    struct homes subjects_by_site;
};

struct counter {
    uint32_t key[3];
    uint64_t count;
};

/* Valid until the next call. */
static uint64_t *count_at(struct packed_table *table, uint32_t first, uint32_t second,
                          uint32_t third)
{
    return &((struct counter *)packed_table_at(table, (uint32_t[]){first, second, third}))->count;
}

static uint64_t *waste_on_subject(struct search *search, struct symptom_key where)
{
    struct profile_key row = profile_row_key(search->profile, where.row);
    uint32_t site = own_site_of_stack(search->sites, row.stack);
    uint32_t id =
        packed_table_intern_at_home(&search->subjects, (uint32_t[]){where.symptom, site, row.file},
                                    home_at(&search->subjects_by_site, site));
    return &((struct counter *)packed_array_at(&search->subjects.records, id))->count;
}

static void add_sighting(struct search *search, struct symptom_key where,
                         const struct symptom_sums *sums)
{
    struct profile_key row = profile_row_key(search->profile, where.row);
    const uint32_t key[] = {where.symptom, own_site_of_stack(search->sites, row.stack), where.peer};
    uint32_t id = table_intern(&search->candidates, KEY_OF(key));
    struct finding *finding = table_value(&search->candidates, id);
    finding->rule = &finding_rules[where.symptom];
    if (!finding->row_count || sums->wasted > finding->most_wasted) {
        finding->site = site_of_stack(search->sites, row.stack);
        finding->most_wasted = sums->wasted;
    }
    finding->sums.calls += sums->calls;
    finding->sums.wasted += sums->wasted;
    finding->sums.bytes = saturating_add(finding->sums.bytes, sums->bytes);
    finding->sums.requested = saturating_add(finding->sums.requested, sums->requested);
    finding->sums.cost = saturating_add(finding->sums.cost, sums->cost);
    finding->sums.is_cost_guessed |= sums->is_cost_guessed;
    finding->sums.peer = sums->peer;
    RESERVE(finding->rows, finding->row_capacity, finding->row_count + 1);
    finding->rows[finding->row_count++] = where.row;

    if (row.file == EMPTY_STRING)
        return;
    uint64_t most = finding->file ? *count_at(&search->files, id, finding->file, 0) : 0;
    uint64_t *waste = count_at(&search->files, id, row.file, 0);
    finding->file_count += *waste == 0;
    *waste += sums->wasted + (*waste == 0);
    if (*waste > most)
        finding->file = row.file;
}

static uint64_t *calls_at_site(struct search *search, const struct profile_row *row)
{
    return count_at(&search->site_calls, own_site_of_stack(search->sites, row->key.stack),
                    syscalls[row->syscall].family, 0);
}

static bool is_worth_fixing(struct search *search, const struct finding *finding)
{
    struct profile_row first = profile_row(search->profile, finding->rows[0]);
    return finding->sums.wasted >= finding->rule->least_wasted &&
           finding->sums.bytes >= finding->rule->least_bytes &&
           (!finding->rule->needs_majority ||
            2 * finding->sums.calls >= *calls_at_site(search, &first));
}

/* Whether the rule can be judged on what was recorded, and the user could change the call. */
static bool is_eligible(struct search *search, struct symptom_key where, bool lacks_writes)
{
    const struct rule *rule = &finding_rules[where.symptom];
    if (rule->needs_writes && lacks_writes)
        return false;
    enum call_maker maker =
        maker_of_call(search->sites, profile_row_key(search->profile, where.row).stack);
    return maker != MADE_BY_LOADER && (maker != MADE_BY_RUNTIME || !rule->needs_own_call);
}

static bool is_told_already(const struct findings *findings, const struct finding *finding)
{
    for (const struct finding *other = findings->all; other < findings->all + findings->count;
         other++)
        if (finding->rule->told_by & 1U << (other->rule - finding_rules) &&
            other->file == finding->file)
            return true;
    return false;
}

static void drop_repetitions(struct findings *findings)
{
    for (size_t i = findings->count; i--;) {
        if (!is_told_already(findings, &findings->all[i]))
            continue;
        free(findings->all[i].rows);
        buffer_deinit(&findings->all[i].evidence);
        findings->all[i] = findings->all[--findings->count];
    }
}

static void explain(struct finding *finding, const struct store *store)
{
    finding->rule->explain(&finding->evidence, finding);
    string_id subject = finding->rule->is_for_each_peer ? finding->sums.peer : finding->file;
    if (subject != EMPTY_STRING)
        buffer_printf(&finding->evidence, ": %s", store_string(store, subject).data);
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

static void gather_candidates(struct search *search, const struct summary *summary)
{
    bool lacks_writes = summary->health->narrowed_recordings &&
                        !summary->is_entry_declared[syscall_index(syscall_named(SLICE("write")))];
    const struct packed_table *sightings = &summary->symptoms->sums;
    struct row_symptom seen;
    for (uint32_t id = 0; id < sightings->count; id++) {
        PACKED_GET(&sightings->records, id, seen);
        if (finding_rules[seen.key.symptom].least_wasted_on_one &&
            is_eligible(search, seen.key, lacks_writes))
            *waste_on_subject(search, seen.key) += seen.sums.wasted;
    }
    for (uint32_t id = 0; id < sightings->count; id++) {
        PACKED_GET(&sightings->records, id, seen);
        uint64_t least = finding_rules[seen.key.symptom].least_wasted_on_one;
        if (is_eligible(search, seen.key, lacks_writes) &&
            (!least || *waste_on_subject(search, seen.key) >= least))
            add_sighting(search, seen.key, &seen.sums);
    }
}

struct findings findings_create(const struct summary *summary, struct sites *sites)
{
    struct search search = {.profile = &summary->profile, .sites = sites};
    table_init(&search.candidates, sizeof(struct finding));
    PACKED_TABLE_INIT(&search.subjects, struct counter);
    PACKED_TABLE_INIT(&search.files, struct counter);
    PACKED_TABLE_INIT(&search.site_calls, struct counter);

    gather_candidates(&search, summary);
    for (uint32_t i = 0; search.candidates.count && i < profile_row_count(search.profile); i++) {
        struct profile_row row = profile_row(search.profile, i);
        if (row.is_call)
            *calls_at_site(&search, &row) += row.weights[WEIGHT_CALLS] - row.weights[WEIGHT_ERRORS];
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
    drop_repetitions(&findings);
    qsort(findings.all, findings.count, sizeof *findings.all, costliest_first);
    table_deinit(&search.candidates);
    packed_table_deinit(&search.subjects);
    homes_deinit(&search.subjects_by_site);
    packed_table_deinit(&search.files);
    packed_table_deinit(&search.site_calls);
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

void add_finding_title(struct buffer *out, const struct finding *finding)
{
    buffer_add(out, slice_of(finding->rule->title));
    if (!finding->sums.is_cost_guessed)
        buffer_printf(out, " (%s)", human_time(finding->sums.cost).text);
}
