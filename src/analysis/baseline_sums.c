#include "analysis/baseline_sums.h"

#include "analysis/set_apart.h"
#include "analysis/summary_doubts.h"

static bool leaves_out(struct baseline *baseline, const struct store *store, struct profile_key key)
{
    bool is_retry = key.trait == TRAIT_RETRY;
    if (baseline->kept & BASELINE_RETRIES ||
        !(is_retry || apart_by_file(store_string(store, key.file)) == APART_WAKE_UPS))
        return false;
    *(is_retry ? &baseline->health.retries_left_out : &baseline->health.wake_ups_left_out) = true;
    return true;
}

static bool is_kept(const struct baseline *baseline, const struct summary *summary, size_t index)
{
    const struct syscall *syscall = &syscalls[index];
    bool was_summed = !summary->has_first_version || !summary->selection->is_default ||
                      syscall_since(syscall) == 1;
    return was_summed && (syscall->family != FAMILY_FAULT || baseline->kept & BASELINE_DISK);
}

static void digest_rows(struct baseline *baseline, const struct summary *summary,
                        struct naming naming, struct profile *merged)
{
    struct digester digester;
    digester_init(&digester, summary, &baseline->store, naming, NOISE_OF_RUNS);
    for (uint32_t i = 0; i < profile_row_count(&summary->profile); i++) {
        struct profile_row row = profile_row(&summary->profile, i);
        struct profile_key key = row.key;
        if (row.is_call &&
            (!is_kept(baseline, summary, row.syscall) || leaves_out(baseline, summary->store, key)))
            continue;
        key.activity =
            store_add_string(&baseline->store, store_string(summary->store, key.activity));
        key.comm = digest_comm(&digester, key.comm);
        key.file = row.is_call ? digest_file(&digester, key.file) : EMPTY_STRING;
        key.source_file = digest_file(&digester, key.source_file);
        key.peer = digest_peer(&digester, key.peer);
        key.stack = digest_stack(&digester, key.stack);
        profile_add(merged, &key, &row);
    }
    digester_deinit(&digester);
}

static void add_row(struct baseline *baseline, const struct summary *summary,
                    const struct profile_row *row)
{
    struct sum sum = {
        .origin = {.pid = row->key.pid, .comm = row->key.comm, .stack = row->key.stack},
        .descriptor.file = row->key.file,
        .source.file = row->key.source_file,
        .peer = row->key.peer,
        .is_retry = row->key.trait == TRAIT_RETRY,
    };
    memcpy(sum.weights, row->weights, sizeof sum.weights);
    if (row->is_call) {
        sum.kind = &syscalls[row->syscall];
        sum.given = summary->coverage[row->syscall].given;
        /* Without exits, bytes are only those requested, and must not pass for more. */
        if (!(sum.given & 1U << WEIGHT_ERRORS))
            sum.given &= ~(1U << WEIGHT_BYTES);
    } else {
        sum.type = store_add_event_type(&baseline->store,
                                        store_string(&baseline->store, row->key.activity));
        sum.given = 1U << WEIGHT_PERIOD | (row->weights[WEIGHT_CALLS] ? 1U << WEIGHT_CALLS : 0);
    }
    baseline_add(baseline, &sum);
}

void fill_baseline(struct baseline *baseline, const struct summary *summary, struct naming naming)
{
    baseline->health = health_for_export(summary, filter_is_active(summary->filter));
    add_scopes_text(&baseline->selection, &summary->scope, &summary->filter->scope);
    /* Text does not say what was recorded; but a selector is the user's word that those were. */
    baseline->knows_recorded = summary->has_declarations || !summary->selection->is_default;
    for (size_t i = 0; i < syscall_count; i++)
        baseline->is_recorded[i] =
            summary->selection->syscalls[i].is_chosen && is_kept(baseline, summary, i) &&
            ((!summary->has_declarations && syscalls[i].channel == VIA_SYSCALL) ||
             summary->is_entry_declared[i] || summary->coverage[i].calls);

    struct profile merged;
    profile_init(&merged, 0);
    digest_rows(baseline, summary, naming, &merged);
    profile_close(&merged);
    for (uint32_t i = 0; i < profile_row_count(&merged); i++) {
        struct profile_row row = profile_row(&merged, i);
        add_row(baseline, summary, &row);
    }
    profile_deinit(&merged);
}
